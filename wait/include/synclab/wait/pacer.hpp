// How long to sleep before the next look. The Waiter and `synclab exec` both go by it.
#pragma once

#include <algorithm>
#include <optional>

#include "synclab/wait/forecast.hpp"
#include "synclab/wait/oversleep.hpp"

namespace synclab::detail {

// What a long wait spends on being prompt. One sleep beyond kLongestWarm can cost as much CPU as
// fifteen short ones, so a wait takes short ones at its start and its end, and few in between.
struct Pacing {
  Microseconds early_looks;  // It takes short sleeps for at least this long from its start.
  double early_share;        // And for at least this share of its expected length.
  Microseconds cold_margin;  // And for this long before its expected end.
  bool polls_rare_windows;   // Even those that the early looks cover.
};

class Pacer {
 public:
  Pacer(double thrift, const Pacing& pacing)
      : thrift_(thrift), pacing_(pacing), oversleep_(pacing.cold_margin) {}

  void begin_wait() { oversleep_.decay(); }
  void observe(Microseconds asked, Microseconds taken) { oversleep_.observe(asked, taken); }

  // Less than kShortestSleep means: look again at once. Where the work may end at any moment, two
  // looks are at most about `coarsest` apart.
  [[nodiscard]] Microseconds sleep_for(const Forecast& forecast, Microseconds elapsed,
                                       Microseconds coarsest = Microseconds::max()) const {
    coarsest -= oversleep_.usual();
    const Microseconds early_until = early_looks_until(forecast, elapsed);
    Microseconds sleep = Microseconds::max();
    std::optional<Microseconds> passed;  // The end of the last window that brought nothing.
    bool any_left = false;
    for (const Window& window : forecast) {
      if (window.is_rare && window.end < early_until && !pacing_.polls_rare_windows) {
        continue;
      }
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
    if (elapsed < early_until) {
      sleep = std::min(sleep, thrift_ * std::min(kFirstLook + elapsed / 4, kLongestWarm));
    }
    return sleep;
  }

 private:
  static constexpr Microseconds kFirstLook{60};
  static constexpr Microseconds kCoarsePeriod{45};
  static constexpr double kCoarser = 1.1;

  // Any long wait may be a short request that no history could predict. Early looks bound how late
  // that is noticed.
  [[nodiscard]] Microseconds early_looks_until(const Forecast& forecast,
                                               Microseconds elapsed) const {
    const Microseconds expected = forecast.next_likely(elapsed);
    if (expected < kWorthGoingCold) {
      return {};
    }
    const Microseconds until =
        std::max({pacing_.early_looks, pacing_.early_share * expected, forecast.uncertain_until()});
    return std::min({until, expected, kLongestEver});
  }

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
  Pacing pacing_;
  Oversleep oversleep_;
};

}  // namespace synclab::detail
