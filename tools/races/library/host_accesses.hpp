// The host's accesses to pinned memory that queued work may still use. pages.hpp makes them fault.
//
// A fault that meets such work is recorded, and opens its page. Any other is let through for one
// instruction, since small buffers share pages. That needs x86-64's trap flag.
#pragma once

#include "state.hpp"

namespace synclab::races {

// Returns false if the guard is not loaded, or the machine is not one that it works on.
bool attach_to_guard(void (*finish)());

// What this thread touches meanwhile is its stream's doing.
inline thread_local const Queue::iterator* running_host_function = nullptr;

}  // namespace synclab::races
