// CUPTI can crash or lose its records if tracing is switched in the middle of a launch. So calls
// that queue work pass through here, and wait outside while it is switched.
#pragma once

#include <unistd.h>

#include <algorithm>

#include "ledger.hpp"

namespace synclab::profiler {

class Turnstile {
 public:
  // Whether it had to wait. That has a limit, since the switch may in turn be waiting for the
  // caller.
  bool enter() {
    ++inside_;
    if (!is_closed_) {
      return false;
    }
    ++waiting_;
    for (const Int deadline = now() + kPatience; is_closed_ && now() < deadline;) {
      --inside_;
      while (is_closed_ && now() < deadline) {
        usleep(20);
      }
      ++inside_;
    }
    --waiting_;
    return true;
  }

  void leave() { --inside_; }

  // Runs `action` with no call inside, unless one stays too long or holds up others.
  template <typename Action>
  bool when_empty(Action action) {
    is_closed_ = true;
    Int deadline = now() + kPatience;
    while (inside_ > 0 && now() < deadline) {
      deadline = waiting_ > 0 ? std::min(deadline, now() + kHoldingOthers) : deadline;
      usleep(20);
    }
    const bool was_done = inside_ <= 0 && action();
    is_closed_ = false;
    return was_done;
  }

 private:
  static constexpr Int kPatience = 200 * kMillisecond, kHoldingOthers = 200 * kMicrosecond;

  Cell inside_{0}, waiting_{0};
  std::atomic<bool> is_closed_{false};
};

inline Turnstile turnstile;

}  // namespace synclab::profiler
