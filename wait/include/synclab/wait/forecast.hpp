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
  bool is_wide = false;    // It covers much of the wait, so polling in it sets the cost.
  bool is_spread = false;  // Its waits differ in length, so no moment in it is special.
  bool is_rare = false;    // Most waits that get this far go on beyond it.
};

// A narrow window for each length that keeps coming back, and a wider one for each group of the
// rest.
class Forecast {
 public:
  Forecast() = default;

  // The history's times count from `origin`: the hint, if there is one.
  Forecast(const History& history, Microseconds origin) : origin_(origin) {
    Ages left;
    for (std::size_t age = 0; age < history.size(); ++age) {
      left[age] = true;
    }
    for (std::size_t age = 0; age < history.size() && count_ < kMaxPeaks; ++age) {
      if (left[age]) {
        left &= ~add_peak(history, left, history[age]);
      }
    }
    if (left.any()) {
      add_groups(history, left);
    }
  }

  [[nodiscard]] Microseconds earliest() const {
    Microseconds first = Microseconds::max();
    for (const Window& window : *this) {
      first = std::min(first, window.begin);
    }
    return first;
  }

  // When the next window begins that is not rare, or zero if none is left.
  [[nodiscard]] Microseconds next_likely(Microseconds elapsed) const {
    Microseconds next = Microseconds::max();
    for (const Window& window : *this) {
      next = window.is_rare || window.end <= elapsed ? next : std::min(next, window.begin);
    }
    return next < Microseconds::max() ? next : Microseconds(0);
  }

  // Until when waits here have lately ended much sooner than usual.
  [[nodiscard]] Microseconds uncertain_until() const { return uncertain_until_; }
  void set_uncertain_until(Microseconds time) { uncertain_until_ = time; }

  [[nodiscard]] const Window* begin() const { return windows_.data(); }
  [[nodiscard]] const Window* end() const { return windows_.data() + count_; }

 private:
  using Ages = std::bitset<History::kLength>;

  static constexpr std::size_t kMaxPeaks = 6;
  static constexpr std::size_t kMaxGroups = 3;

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
        members[age] = true;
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

  // An ending that a long sleep hid says nothing new if a closely watched one lies within it.
  static bool is_explained(const History& history, const Ending& vague) {
    const Microseconds width = vague.before - vague.after;
    for (std::size_t age = 0; width > 4 * kWidestPeriod && age < history.size(); ++age) {
      const Ending& other = history[age];
      if (other.before - other.after < width / 4 && other.before > vague.after &&
          other.after < vague.before) {
        return true;
      }
    }
    return false;
  }

  struct SortedEndings {
    std::array<Ending, History::kLength> endings{};
    std::size_t size = 0;
  };

  // Those of `left` that say something new, earliest first.
  static SortedEndings sort_informative(const History& history, const Ages& left) {
    SortedEndings sorted;
    auto& [endings, size] = sorted;
    for (std::size_t age = 0; age < history.size(); ++age) {
      if (left[age] && !is_explained(history, history[age])) {
        std::size_t place = size++;
        for (; place > 0 && endings[place - 1].after > history[age].after; --place) {
          endings[place] = endings[place - 1];
        }
        endings[place] = history[age];
      }
    }
    return sorted;
  }

  struct Group {
    Ending range;
    std::size_t size;
  };

  // The endings from `first` on, up to a gap that covers most of what remains of them.
  static Group group_from(const SortedEndings& sorted, std::size_t first, bool may_split) {
    const auto& [endings, size] = sorted;
    Microseconds last = Microseconds::min();
    for (std::size_t index = 0; index < size; ++index) {
      last = std::max(last, endings[index].before);
    }
    const Microseconds gap = std::max((last - endings[first].after) / 2, 4 * kWidestPeriod);
    Ending range = endings[first];
    std::size_t next = first + 1;
    for (; next < size && !(may_split && endings[next].after - range.before > gap); ++next) {
      range.before = std::max(range.before, endings[next].before);
    }
    return {range, next - first};
  }

  // Of the waits that lasted until this group, the share that ended in it.
  static double share_of(const Group& group, const History& history) {
    std::size_t reached = 0;
    for (std::size_t age = 0; age < history.size(); ++age) {
      reached += history[age].before >= group.range.after ? 1 : 0;
    }
    return static_cast<double>(group.size) / static_cast<double>(reached);
  }

  // A window for each group of the endings that belong to no peak. The gaps are slept through.
  void add_groups(const History& history, const Ages& left) {
    const SortedEndings sorted = sort_informative(history, left);
    for (std::size_t first = 0, groups = 1; first < sorted.size; ++groups) {
      const Group group = group_from(sorted, first, history.size() >= 8 && groups < kMaxGroups);
      add_spread(group.range, share_of(group, history), history.size());
      first += group.size;
    }
  }

  // The rarer these endings are, the less it pays to look for them. Where that takes only a few
  // wake-ups, the period stays below the delay of an interrupt.
  void add_spread(const Ending& range, double share, std::size_t seen) {
    const auto [first, last] = range;
    const Microseconds unseen = jitter_at(first) + (last - first) / std::max<std::size_t>(seen, 16);
    const bool is_wide = last - first > (origin_ + first) / 2;
    const Microseconds period =
        std::min(period_for(last - first), is_wide ? kWidestPeriod : kNarrowPeriod);
    const Microseconds coarsest = std::max(kWidestPeriod, (last - first) / 24 * (1 - share));
    windows_[count_++] = {origin_ + first - unseen,
                          origin_ + last + unseen,
                          std::min(period / std::sqrt(share), coarsest),
                          is_wide,
                          true,
                          share < 0.2};
  }

  Microseconds origin_{};
  Microseconds uncertain_until_{};
  std::array<Window, kMaxPeaks + kMaxGroups> windows_{};
  std::size_t count_ = 0;
};

}  // namespace synclab::detail
