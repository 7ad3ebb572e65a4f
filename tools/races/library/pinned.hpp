// The pages that may be protected, for code that can neither lock nor allocate: any system call may
// come from inside malloc, and a leak checker makes some while it has stopped the other threads.
#pragma once

#include <atomic>

#include "../guard/hooks.hpp"
#include "work.hpp"

namespace synclab::races {

// These two need the state's lock. The first returns false if there is no room.
bool add_pinned(Address buffer, Range pages);
void remove_pinned(Address buffer);

bool is_pinned(Range range);
bool may_be_pinned(Range range);  // Also true of what was pinned once, and of all in between.
bool protect_if_allowed(Range pages, int protection);
void open_all_pinned();

inline Protect protect_pages = nullptr;  // The guard's.

// Set before open_all_pinned(). Whoever has the state's lock, or takes it next, does the rest.
inline std::atomic<bool> must_stop_watching, were_all_opened;
inline std::atomic<int> calls_that_need_all;

}  // namespace synclab::races
