// How long to sleep before the next look. The Waiter and `synclab exec` both go by it.
#pragma once

#include <algorithm>
#include <optional>

#include "synclab/wait/forecast.hpp"
#include "synclab/wait/oversleep.hpp"

namespace synclab::detail {

// No sleep is longer than the call so far, within these limits. That bounds how late the wait is
// when the work turns out much shorter than usual.
inline constexpr Microseconds kLongestEarly{1700};
inline constexpr Microseconds kLongestEver{10'000};

class Pacer {
 public:
  explicit Pacer(double thrift) : thrift_(thrift) {}

  void begin_wait() { oversleep_.decay(); }
  void observe(Microseconds asked, Microseconds taken) { oversleep_.observe(asked, taken); }

  [[nodiscard]] Microseconds longest_sleep(Microseconds waited) const {
    return std::min(thrift_, 1.0) * std::clamp(waited, kLongestEarly, kLongestEver);
  }

  // Less than kShortestSleep means: look again at once. Where the work may end at any moment, two
  // looks are at most about `coarsest` apart.
  [[nodiscard]] Microseconds sleep_for(const Forecast& forecast, Microseconds elapsed,
                                       Microseconds coarsest = Microseconds::max()) const {
    coarsest -= oversleep_.usual();
    Microseconds sleep = Microseconds::max();
    std::optional<Microseconds> passed;  // The end of the last window that brought nothing.
    bool any_left = false;
    for (const Window& window : forecast) {
      if (elapsed >= window.end) {
        passed = std::max(window.end, passed.value_or(Microseconds(0)));
        continue;
      }
      any_left = true;
      sleep = std::min(sleep, sleep_toward(window, elapsed, coarsest));
    }
    // Overdue work is probably about to end, so back off: briskly if it may instead be one of the
    // longer lengths, and gently if it is longer than anything known.
    const Microseconds overdue = elapsed - passed.value_or(Microseconds(0));
    if (!any_left) {
      sleep = thrift_ * (kShortestSleep / 2 + overdue / 8);
      sleep = std::min(sleep, coarsest);
    } else if (passed) {
      sleep = std::min(sleep, thrift_ * (2 * kShortestSleep + 2 * overdue));
    }
    return sleep;
  }

 private:
  static constexpr Microseconds kCoarsePeriod{45};
  static constexpr double kCoarser = 1.1;

  [[nodiscard]] Microseconds sleep_toward(const Window& window, Microseconds elapsed,
                                          Microseconds coarsest) const {
    const Microseconds until = window.begin - elapsed;
    // Where lengths vary, being late by a small share of a long wait is not worth more wake-ups.
    Microseconds least = window.is_spread ? std::max(window.period, elapsed / 400) : window.period;
    if (window.is_rare) {
      // After long sleeps, a core wakes late from any but the shortest, so build up to the period.
      least = std::min(least, kShortestSleep + elapsed / 4);
    }
    const Microseconds careful =
        std::max(oversleep_.sleep_within(until), std::min(thrift_ * least, coarsest));
    if (!window.is_wide || window.is_rare || window.period < kCoarsePeriod) {
      return careful;
    }
    // Polling is coarse here, so arriving a period late does no harm, and saves a wake-up.
    const Microseconds period =
        std::min(kCoarser * thrift_ * window.period * oversleep_.wake_cost(), coarsest);
    return std::max({careful, period, std::min(until + period, kLongestWarm)});
  }

  double thrift_;
  Oversleep oversleep_;
};

}  // namespace synclab::detail
