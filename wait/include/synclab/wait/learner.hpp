// Remembers the waits at one place, and finds the way of looking at them in which they recur.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "synclab/wait/forecast.hpp"
#include "synclab/wait/oversleep.hpp"

namespace synclab::detail {

// Lengths may come in a cycle, so that a wait is like the one `lag` before it. And the work may
// have begun a varying time before the call, so that it is steady only from an earlier moment, the
// anchor. A wait's `lead` is the time from its anchor to its call.
class Learner {
 public:
  // `ending` counts from the call. This is on the way out of a wait, so it only stores.
  void add(const Ending& ending, Microseconds lead) {
    waits_[count_++ % kLength] = {ending, lead};
    is_scored_ = false;
  }

  [[nodiscard]] bool is_empty() const { return count_ == 0; }
  [[nodiscard]] bool last_ended_within(Microseconds time) const {
    return count_ > 0 && wait(0).ending.before < time;
  }

  Forecast forecast(Microseconds lead) {
    if (!std::exchange(is_scored_, true)) {
      score_newest();
      note_early_ending();
    }
    const View view = best_view();
    History history;
    for (std::size_t turn = std::min(size() / view.lag, History::kLength); turn > 0; --turn) {
      history.add(ending(turn * view.lag - 1, view.anchored));
    }
    Forecast forecast(history, view.anchored ? -lead : Microseconds(0));
    forecast.set_uncertain_until(std::max(latest_early_[0], latest_early_[1]));
    return forecast;
  }

 private:
  static constexpr std::size_t kLength = 128;
  static constexpr std::size_t kLongestCycle = 32;
  static constexpr std::size_t kEpoch = 512;

  struct Wait {
    Ending ending;
    Microseconds lead;
  };
  struct View {
    std::size_t lag = 1;
    bool anchored = false;
  };

  [[nodiscard]] std::size_t size() const { return std::min(count_, kLength); }
  [[nodiscard]] const Wait& wait(std::size_t age) const {
    return waits_[(count_ - 1 - age) % kLength];
  }
  [[nodiscard]] Ending ending(std::size_t age, bool anchored) const {
    const Microseconds shift = anchored ? wait(age).lead : Microseconds(0);
    return {wait(age).ending.after + shift, wait(age).ending.before + shift};
  }
  float& misses(View view) { return misses_[view.anchored ? 1 : 0][view.lag - 1]; }

  // How badly this view would have predicted the newest wait, from 0 to 1.
  [[nodiscard]] float miss(View view) const {
    const Ending one = ending(0, view.anchored);
    const Ending other = ending(view.lag, view.anchored);
    const Microseconds gap =
        std::max({one.after - other.before, other.after - one.before, Microseconds(0)});
    return static_cast<float>(gap / (gap + Microseconds(20) + wait(0).ending.before / 100));
  }

  void score_newest() {
    for (std::size_t lag = 1; lag <= kLongestCycle && lag < size(); ++lag) {
      const auto weight = 1 / static_cast<float>(std::min<std::size_t>(count_ - lag, 16));
      for (const bool anchored : {false, true}) {
        misses({lag, anchored}) += weight * (miss({lag, anchored}) - misses({lag, anchored}));
      }
    }
  }

  // The plain view, unless another has been better, and was right the last time too. Among the
  // many cycles one may fit by chance, so a cycle has to be far better.
  View best_view() {
    View best;
    if (const View anchored{1, true}; size() > 4 && misses(best) > 0.04F &&
                                      misses(anchored) < 0.6F * misses(best) &&
                                      miss(anchored) < 0.5F) {
      best = anchored;
    }
    const bool is_poor = misses(best) > 0.15F;
    float least = misses(best) / 3;
    for (std::size_t lag = 2; is_poor && lag <= kLongestCycle; ++lag) {
      for (const bool anchored : {false, true}) {
        const View view{lag, anchored};
        if (lag + std::max<std::size_t>(lag, 4) <= size() && misses(view) < least &&
            miss(view) < 0.5F) {
          best = view;
          least = 0.7F * misses(view) - 0.01F;  // A multiple of the cycle has fewer examples.
        }
      }
    }
    return best;
  }

  // Sleeping through a wait that is far shorter than the rest costs many times its length, so
  // these are remembered for longer than the history: for this epoch and the next.
  void note_early_ending() {
    if (count_ - epoch_began_ >= kEpoch) {
      epoch_began_ = count_;
      latest_early_ = {Microseconds(0), latest_early_[0]};
    }
    if (const Ending& newest = wait(0).ending; newest.after < kLongestEver && is_early(newest)) {
      latest_early_[0] = std::max(latest_early_[0], newest.before);
    }
  }

  // Whether most recent waits lasted clearly longer. One that a long sleep hid may have ended at
  // any time in it, so there a small difference is enough.
  [[nodiscard]] bool is_early(const Ending& ending) const {
    const bool was_hidden = ending.before - ending.after > 4 * kLongestWarm;
    const Microseconds longer = was_hidden ? ending.before + kLongestWarm : 1.25 * ending.before;
    const std::size_t recent = std::min(size(), History::kLength);
    std::size_t count = 0;
    for (std::size_t age = 1; age < recent; ++age) {
      count += wait(age).ending.after > longer ? 1 : 0;
    }
    return 2 * count >= recent;
  }

  std::array<Wait, kLength> waits_{};
  std::array<std::array<float, kLongestCycle>, 2> misses_{};  // Running means of miss().
  std::size_t count_ = 0;
  bool is_scored_ = true;
  std::array<Microseconds, 2> latest_early_{};  // In this epoch, and in the one before.
  std::size_t epoch_began_ = 0;
};

}  // namespace synclab::detail
