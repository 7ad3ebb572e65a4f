// The host's accesses to pinned memory that queued work may still use. pages.hpp makes them fault.
//
// A fault that meets such work is recorded. Each is let through for one instruction only, since
// small buffers share pages. That needs x86-64's trap flag.
#pragma once

#include "state.hpp"

namespace synclab::races {

// Returns false if the guard is not loaded, or the machine or program is not one that it works on.
bool attach_to_guard(void (*finish)());

void record_if_it_meets_work(const Piece& piece);

// Such a handler may have interrupted malloc, or this library, so it can use neither.
bool is_in_programs_handler();

// Pages that were opened for a signal's handler, with nothing recorded.
inline std::atomic<unsigned> faults_in_handlers;

// What this thread touches meanwhile is its stream's doing.
inline thread_local const Queue::iterator* running_host_function = nullptr;

}  // namespace synclab::races
