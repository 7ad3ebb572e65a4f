// Learns how late this machine's sleeps return. That depends on their length: a core that has been
// idle for longer has sunk into a deeper state, or its hypervisor has given it away.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "synclab/wait/options.hpp"

namespace synclab::detail {

// A shorter sleep costs as much CPU as spinning through it.
inline constexpr Microseconds kShortestSleep{8};

// After a longer sleep the core may wake with empty caches, at up to ten times the cost.
inline constexpr Microseconds kLongestWarm{180};

// A shorter wait is cheaper in warm steps than in one sleep.
inline constexpr Microseconds kWorthGoingCold{1400};

inline constexpr Microseconds kLongestEver{10'000};

class Oversleep {
 public:
  // Now and then a long sleep is far later than any that was seen lately, so it is made to end
  // `cold_margin` early.
  explicit Oversleep(Microseconds cold_margin) : cold_margin_(cold_margin) {
    for (std::size_t band = 0; band < kBands; ++band) {
      late_[band] = first_guess(band);
    }
  }

  // The longest sleep that should be over within `time`, or zero if none is worth taking.
  [[nodiscard]] Microseconds sleep_within(Microseconds time) const {
    const Microseconds most =
        time < kWorthGoingCold ? std::min(time, kLongestWarm) : time - cold_margin_;
    for (std::size_t band = band_of(most) + 1; band-- > 0;) {
      const Microseconds sleep = std::min({most, time - margin(band), 0.99 * floor_of(band + 1)});
      if (sleep >= floor_of(band)) {
        return sleep;
      }
    }
    return {};
  }

  // How much more a wake-up costs here than on the machines for which the periods were chosen. A
  // short sleep is late by about the CPU time that it takes.
  [[nodiscard]] double wake_cost() const { return std::min(usual_ / kUsual, 3.0); }

  [[nodiscard]] Microseconds usual() const { return usual_; }

  // Follows a high quantile: up at once, but not all the way to an outlier, and slowly down.
  void observe(Microseconds asked, Microseconds taken) {
    if (taken < asked) {
      return;  // A signal cut it short.
    }
    if (asked <= kLongestWarm) {
      usual_ *= taken - asked > usual_ ? 1.02 : 1 / 1.02;  // Settles at the median.
      usual_ = std::clamp(usual_, kUsual, kMaxMargin);
    }
    Microseconds& late = late_[band_of(asked)];
    late = std::clamp(taken - asked, (asked <= kLongestWarm ? 0.93 : 0.98) * late,
                      std::min(1.5 * late + Microseconds(2), kMaxMargin));
  }

  // A band that looks too bad is not used, and so could never prove itself again.
  void decay() {
    for (std::size_t band = 0; band < kBands; ++band) {
      late_[band] -= 0.005 * std::max(late_[band] - first_guess(band), Microseconds(0));
    }
  }

 private:
  static constexpr std::size_t kBands = 12;  // Each is twice as long as the one before.
  // Lateness beyond this is another thread's turn on the core. Spinning would only make that worse.
  static constexpr Microseconds kMaxMargin{150};

  static constexpr Microseconds kUsual{5.8};

  // The last sleeps before the end allow only for the usual lateness. On a noisy host, allowing for
  // the worst would mean spinning for tens of microseconds in every wait.
  [[nodiscard]] Microseconds margin(std::size_t band) const {
    return floor_of(band) < kLongestWarm / 4 ? std::min(2 * late_[band], 2 * usual_)
                                             : 2 * late_[band];
  }

  static Microseconds floor_of(std::size_t band) { return kShortestSleep * (1U << band); }
  static Microseconds first_guess(std::size_t band) {
    return std::min(Microseconds(6) + floor_of(band) / 8, kMaxMargin);
  }
  static std::size_t band_of(Microseconds sleep) {
    std::size_t band = 0;
    while (band + 1 < kBands && sleep >= floor_of(band + 1)) {
      ++band;
    }
    return band;
  }

  Microseconds cold_margin_;
  std::array<Microseconds, kBands> late_{};
  Microseconds usual_ = kUsual;
};

}  // namespace synclab::detail
