// CUPTI can crash or lose its records if tracing is switched in the middle of a launch. So calls
// that queue work pass this barrier, and wait outside while it is switched.
#pragma once

#include <unistd.h>

#include <algorithm>

#include "shared_counters.hpp"

namespace synclab::profiler {

class LaunchBarrier {
 public:
  // Whether it had to wait. That has a limit, since the switch may in turn be waiting for the
  // caller.
  bool enter() {
    ++inside_;
    if (!is_closed_) {
      return false;
    }
    ++waiting_;
    for (const Int deadline = now() + kMaxWait; is_closed_ && now() < deadline;) {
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
    Int deadline = now() + kMaxWait;
    while (inside_ > 0 && now() < deadline) {
      deadline = waiting_ > 0 ? std::min(deadline, now() + kMaxWhileOthersWait) : deadline;
      usleep(20);
    }
    const bool was_done = inside_ <= 0 && action();
    is_closed_ = false;
    return was_done;
  }

 private:
  static constexpr Int kMaxWait = 200 * kMillisecond, kMaxWhileOthersWait = 200 * kMicrosecond;

  Cell inside_{0}, waiting_{0};
  std::atomic<bool> is_closed_{false};
};

inline LaunchBarrier launch_barrier;

}  // namespace synclab::profiler
