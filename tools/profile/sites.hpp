// Gives each place in the program a number, and describes it in the shared counters when it is
// first seen. Addresses are kept as they are. `synclab profile` turns them into names.
#pragma once

#include "roles.hpp"
#include "shared_counters.hpp"

namespace synclab::profiler {

// One call in one place has a site for each of these.
enum class How : std::uint8_t { plain, slow, loading, polling, pause, failed };

// Where the calling thread is. With no room for more, it is a site that names only the call.
Site& site_here(const char* call, Role role, How how);

// Tells synclab how to read this process's Python frames, if it has any.
void publish_python();

// Whether half of the room for names is still free.
bool has_names_to_spare();

// The number of a kernel's or a library's name. Negative if there is no room for more.
Int number_of(const char* name);

}  // namespace synclab::profiler
