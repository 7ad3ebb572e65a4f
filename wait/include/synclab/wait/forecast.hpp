// From the last few waits, where the next one is likely to end.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <cstddef>

#include "synclab/wait/options.hpp"

namespace synclab::detail {

// Nobody sees work end. All that is known is that it was running at `after` and done by `before`.
// Keeping both is what stops a late wake-up from lengthening the next sleep: it widens the
// interval, and does not move it.
struct Ending {
  Microseconds after{};
  Microseconds before{};
};

class History {
 public:
  static constexpr std::size_t kLength = 32;

  void add(const Ending& ending) {
    newest_ = (newest_ + 1) % kLength;
    endings_[newest_] = ending;
    size_ = std::min(size_ + 1, kLength);
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  // Age 0 is the newest.
  const Ending& operator[](std::size_t age) const {
    return endings_[(newest_ + kLength - age) % kLength];
  }

 private:
  std::array<Ending, kLength> endings_{};
  std::size_t newest_ = 0;
  std::size_t size_ = 0;
};

// A stretch in which the end is likely, and how often it is worth asking there.
struct Window {
  Microseconds begin{};
  Microseconds end{};
  Microseconds period{};
  bool is_wide = false;  // It covers much of the wait, so polling in it sets the cost.
};

// A narrow window for each length that keeps coming back, and one wide one for all the other waits.
class Forecast {
 public:
  Forecast() = default;

  // The history's times count from `origin`: the hint, if there is one.
  Forecast(const History& history, Microseconds origin) : origin_(origin) {
    Ages left;
    for (std::size_t age = 0; age < history.size(); ++age) {
      left.set(age);
    }
    for (std::size_t age = 0; age < history.size() && count_ + 1 < windows_.size(); ++age) {
      if (left[age]) {
        left &= ~add_peak(history, left, history[age]);
      }
    }
    if (left.any()) {
      add_spread(history, left);
    }
  }

  [[nodiscard]] const Window* begin() const { return windows_.data(); }
  [[nodiscard]] const Window* end() const { return windows_.data() + count_; }

 private:
  using Ages = std::bitset<History::kLength>;

  // A wake-up costs some 7 us of CPU, so polling at this period takes under a tenth of a core.
  static constexpr Microseconds kWidestPeriod{75};

  // In a window that is a small part of the wait, even close polling costs little.
  static constexpr Microseconds kNarrowPeriod{25};

  // Lateness grows with the period and the number of wake-ups falls with it, so their sum is least
  // at a period that goes with the square root of the uncertainty. Each wait also narrows what is
  // known at least eightfold, which pins a new length down in a few.
  static Microseconds period_for(Microseconds uncertainty) {
    const Microseconds balanced(1 + 1.3 * std::sqrt(uncertainty.count()));
    return std::min({kWidestPeriod, balanced, Microseconds(1) + uncertainty / 8});
  }

  // How far apart two runs of the same work end. Long idle spells make the launch less regular.
  [[nodiscard]] Microseconds jitter_at(Microseconds time) const {
    return Microseconds(6) + std::chrono::abs(origin_ + time) / 1000;
  }

  // Gathers the endings that could be the same length as `seed`. If they include the newest three,
  // or are a fifth of the history and stand out, adds their window and returns them.
  Ages add_peak(const History& history, const Ages& left, const Ending& seed) {
    const Microseconds jitter = jitter_at(seed.after);
    Ending shared = seed;  // What all members have in common. Reversed if they differ by jitter.
    Ages members;
    for (std::size_t age = 0; age < history.size(); ++age) {
      const Ending with{std::max(shared.after, history[age].after),
                        std::min(shared.before, history[age].before)};
      if (left[age] && with.after - with.before <= 2 * jitter) {
        shared = with;
        members.set(age);
      }
    }
    const bool is_streak = members[0] && members[1] && members[2];
    const bool is_common = members.count() >= std::max<std::size_t>(3, (history.size() + 4) / 5);
    if (!is_streak && !(is_common && stands_out(history, members))) {
      return {};
    }
    if (has_stopped(members, history.size())) {
      return members;
    }
    const auto [first, last] = std::minmax(shared.after, shared.before);
    const Microseconds unknown = std::max(shared.before - shared.after, Microseconds(0));
    windows_[count_++] = {origin_ + first - jitter, origin_ + last + jitter, period_for(unknown)};
    return members;
  }

  // Whether a length that was this common would, by chance, hardly have stayed away for so long.
  static bool has_stopped(const Ages& members, std::size_t seen) {
    std::size_t absent = 0;
    while (!members[absent]) {
      ++absent;
    }
    return absent * members.count() > 5 * seen;
  }

  // Wide intervals also overlap by chance, but then there are as many others right beside them.
  static bool stands_out(const History& history, const Ages& members) {
    Microseconds width{};
    Microseconds middle{};
    for (std::size_t age = 0; age < history.size(); ++age) {
      if (members[age]) {
        width +=
            std::min(history[age].before - history[age].after, kWidestPeriod) / members.count();
        middle = history[age].after;
      }
    }
    std::size_t beside = 0;
    for (std::size_t age = 0; age < history.size(); ++age) {
      beside += !members[age] && std::chrono::abs(history[age].after - middle) < 8 * width ? 1 : 0;
    }
    return 2 * beside < members.count();
  }

  // The rarer these endings are, the less it pays to look for them.
  void add_spread(const History& history, const Ages& left) {
    Microseconds first = Microseconds::max();
    Microseconds last = Microseconds::min();
    for (std::size_t age = 0; age < history.size(); ++age) {
      if (left[age]) {
        first = std::min(first, history[age].after);
        last = std::max(last, history[age].before);
      }
    }
    const auto seen = static_cast<double>(history.size());
    const double share = static_cast<double>(left.count()) / seen;
    const Microseconds unseen = jitter_at(first) + (last - first) / std::max(seen, 16.0);
    const bool is_wide = last - first > (origin_ + first) / 2;
    const Microseconds period =
        std::min(period_for(last - first), is_wide ? kWidestPeriod : kNarrowPeriod);
    windows_[count_++] = {origin_ + first - unseen, origin_ + last + unseen,
                          period / std::sqrt(share), is_wide};
  }

  Microseconds origin_{};
  std::array<Window, 7> windows_{};
  std::size_t count_ = 0;
};

}  // namespace synclab::detail
