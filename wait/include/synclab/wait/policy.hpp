// The waiting policy: when to ask whether the work is done, and when to sleep.
//
// Each wait leaves an Ending, the interval in which its work is known to have ended. The next wait
// is planned from those in four steps, a file each:
//
//   learner.hpp    chooses the past waits that are like this one: all, or its turns in a cycle
//   forecast.hpp   turns their endings into windows in which this wait is likely to end
//   pacer.hpp      chooses each sleep: short early in a long wait, long up to a window, and short
//                  or none inside it
//   oversleep.hpp  learns how late this machine's sleeps return, so that they end in time
//
// Policy, below, is the Waiter's loop around them. tools/exec/policy.hpp uses the same four inside
// the driver's own loop. Neither knows CUDA or the OS, so tests drive both with a simulated clock.
// Completion is only ever what a query said: a bad forecast costs time, and nothing else.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "synclab/wait/learner.hpp"
#include "synclab/wait/pacer.hpp"

namespace synclab::detail {

enum class Answer : std::uint8_t { running, done, failed };

struct Outcome {
  Answer answer;      // `running` means that the time ran out.
  std::size_t index;  // Of the handle that is done or failed; otherwise their count.
};

// Clock has `Microseconds now()` and `void sleep(Microseconds)`. A sleep may end early.
template <typename Clock>
class Policy {
 public:
  explicit Policy(double thrift, Clock clock = {})
      : clock_(std::move(clock)), thrift_(thrift), pacer_(thrift, kPacing) {
    hint_errors_.add({Microseconds(0), Microseconds(20)});  // A launch takes a moment to start.
  }

  // Waits until `ask(handle)` gives another answer than `running` for one of `count` > 0 pointers.
  // `warm_up()` is called when the long sleeps are over, and again when the spinning begins, to
  // bring the code for "done" into the caches.
  template <typename Handle, typename Ask>
  Outcome wait_any(
      const Handle* handles, std::size_t count, const WaitOptions& options, const Ask& ask,
      void (*warm_up)() = [] {}) {
    const Microseconds called = clock_.now();
    update_watches(handles, count, called, options);
    bool planned = false;
    bool cold = false;
    bool spin_is_cold = false;
    while (true) {
      const Microseconds round = clock_.now();
      for (auto watch = watches_.begin(); watch != watches_.end(); ++watch) {
        const Answer answer = ask(handles[watch->index]);
        if (answer != Answer::running) {
          return finish(watch, answer);
        }
        watch->running_at = round;
      }
      // All the thinking happens here, while the GPU works, and none between its end and the
      // return.
      if (!std::exchange(planned, true)) {
        plan();
      }
      const Microseconds now = clock_.now();
      if (round - called >= options.timeout) {  // Only an answer from after the deadline counts.
        returned_ = now;
        return {Answer::running, count};
      }
      const Microseconds waited = now - called;
      Microseconds sleep = std::min(options.timeout - waited, longest_sleep(waited));
      for (const Watch& watch : watches_) {
        sleep = std::min(sleep, pacer_.sleep_for(watch.forecast, now - watch.since));
      }
      const bool was_cold = std::exchange(cold, sleep > kLongestWarm);
      const bool spins = sleep < kShortestSleep;
      spin_is_cold = spin_is_cold || was_cold;
      if ((spins && std::exchange(spin_is_cold, false)) || (was_cold && !cold)) {
        warm_up();
      } else if (!spins) {
        clock_.sleep(sleep);
        pacer_.observe(sleep, clock_.now() - now);
      }
    }
  }

 private:
  // From these early looks, two long sleeps reach the end of a wait of 10 ms.
  static constexpr Pacing kPacing{Microseconds(2300), 0.125, Microseconds(1000), true};
  static constexpr Microseconds kLongestEarly{1700};

  // No sleep is longer than the call so far, within limits. That bounds how late the wait is when
  // the work turns out much shorter than usual.
  [[nodiscard]] Microseconds longest_sleep(Microseconds waited) const {
    return std::min(thrift_, 1.0) * std::clamp(waited, kLongestEarly, kLongestEver);
  }

  struct Watch {
    const void* handle;
    std::size_t index;
    Microseconds since;
    Microseconds expected;
    Microseconds lead;  // Since the last return. The launch most likely came right after that.
    std::optional<Microseconds> running_at = std::nullopt;
    bool has_forecast = false;
    Forecast forecast = {};
  };

  // Work that the last call left running keeps its start, and its place in the queue. A handle that
  // was just returned joins at the back, so one that is always ready cannot starve the others.
  template <typename Handle>
  void update_watches(const Handle* handles, std::size_t count, Microseconds now,
                      const WaitOptions& options) {
    // After a long pause, or with a new hint, a handle may well stand for other work.
    const bool resumed = now - returned_ < kLongestEarly;
    for (Watch& watch : watches_) {
      if (!resumed || (count == 1 && watch.expected != options.expected)) {
        watch = {watch.handle, count, now, options.expected, now - returned_};
      }
      watch.index = count;
    }
    for (std::size_t index = 0; index < count; ++index) {
      const void* handle = handles[index];
      const auto known = std::find_if(watches_.begin(), watches_.end(),
                                      [&](const Watch& watch) { return watch.handle == handle; });
      if (known == watches_.end()) {
        watches_.push_back({handle, index, now, options.expected, now - returned_});
      } else {
        known->index = std::min(known->index, index);
      }
    }
    watches_.erase(std::remove_if(watches_.begin(), watches_.end(),
                                  [&](const Watch& watch) { return watch.index == count; }),
                   watches_.end());
  }

  static bool is_hinted(const Watch& watch) { return watch.expected > Microseconds(0); }

  void plan() {
    pacer_.begin_wait();
    for (Watch& watch : watches_) {
      if (!std::exchange(watch.has_forecast, true)) {
        watch.forecast = is_hinted(watch) ? Forecast(hint_errors_, watch.expected)
                                          : lengths_.forecast(watch.lead);
      }
    }
  }

  template <typename Iterator>
  Outcome finish(Iterator watch, Answer answer) {
    returned_ = clock_.now();
    if (answer == Answer::done && watch->running_at) {
      const Microseconds origin = watch->since + watch->expected;
      const Ending ending{*watch->running_at - origin, returned_ - origin};
      is_hinted(*watch) ? hint_errors_.add(ending) : lengths_.add(ending, watch->lead);
    }
    const Outcome outcome{answer, watch->index};
    watches_.erase(watch);
    return outcome;
  }

  Clock clock_;
  double thrift_;
  Pacer pacer_;
  Learner lengths_;
  History hint_errors_;
  std::vector<Watch> watches_;
  Microseconds returned_{};
};

}  // namespace synclab::detail
