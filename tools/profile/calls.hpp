// Times the program's calls, and counts them in the shared counters.
#pragma once

#include "cupti.hpp"
#include "roles.hpp"
#include "shared_counters.hpp"

namespace synclab::profiler {

struct Call {
  const char* name;
  Role role;
  bool has_size;
};

void enter(const Call& call, const cupti::CallbackData& data);
void leave(const Call& call, const cupti::CallbackData& data);

void count_failure(const Call& call, int error, Int ended);

// Tells that the thread's present call has loaded a module.
void note_module_load();

}  // namespace synclab::profiler
