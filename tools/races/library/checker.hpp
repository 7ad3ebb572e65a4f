// The library's one thread. It reads the footprints as they come, compares work in the order in
// which it was queued, and keeps the process's file of findings up to date.
#pragma once

namespace synclab::races {

void start_checker(const char* folder);

// These wait, with a deadline, until what has been queued is checked. A signal's handler may call
// the second, which also marks the findings as whole.
void drain();
void finish();

}  // namespace synclab::races
