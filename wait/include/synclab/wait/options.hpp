#pragma once

#include <chrono>

namespace synclab {

// Every std::chrono duration converts to this, and none overflows it.
using Microseconds = std::chrono::duration<double, std::micro>;

// Both count from the call.
struct WaitOptions {
  // Give up after this long. Zero or less asks once.
  Microseconds timeout = Microseconds::max();
  // How long the caller expects the work to take, or zero if it does not know. The waiter learns
  // how far off such hints are.
  Microseconds expected = Microseconds::zero();
};

}  // namespace synclab
