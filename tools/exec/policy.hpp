// exec's waiting policy: how long one thread sleeps each time that the driver yields.
//
// The driver owns the loop. It looks at the GPU, yields if that is busy, and looks again. All that
// the policy knows is which call the thread is in, and when the yields come. It tells four cases:
//
//   a wait at a known call site   sleeps by that site's forecast, as the Waiter does
//   any other wait                sleeps for 3% of the time so far
//   a launch into a full queue    sleeps until the queue has surely made room
//   the program's own query loop  with --slow-polling, sleeps for 3% of the time so far
//
// synclab/wait/policy.hpp has an overview of the forecast. This file knows nothing of CUDA or the
// OS, so tests drive it with a simulated clock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "call_sites.hpp"
#include "synclab/wait/pacer.hpp"

namespace synclab::exec {

enum class CallKind : std::uint8_t { none, synchronize, may_wait, kernel, graph };

// What a thread has learned. It is too large for thread-local storage.
struct Learned {
  // Every thread of a server pays for its own long sleeps, so a wait of 10 ms takes only one.
  static constexpr detail::Pacing kPacing{Microseconds(500), 0.05, Microseconds(450), false};

  CallSites sites;
  detail::Pacer pacer{1, kPacing};
  detail::Forecast forecast;
};

// Clock has `Microseconds now()` and `void sleep(Microseconds)`. A sleep may end early.
template <typename Clock>
class Policy {
 public:
  struct Pause {
    bool began_wait;
    Microseconds slept;
  };

  constexpr explicit Policy(Clock clock = {}) : clock_(clock) {}

  [[nodiscard]] bool is_in_call() const { return kind_ != CallKind::none; }
  [[nodiscard]] bool is_in_waiting_call() const {
    return kind_ == CallKind::synchronize || kind_ == CallKind::may_wait;
  }

  // `what` is the kernel for a launch. For a wait, it tells one place in the program from another.
  void enter_call(CallKind kind, Word what) {
    kind_ = kind;
    is_waiting_ = has_yielded_ = false;
    if (is_in_waiting_call()) {
      site_ = what ^ (last_kernel_ * 0x9E3779B97F4A7C15);
      return;
    }
    last_kernel_ = what;
    ++queued_;
    ++launches_;
    polled_ = {};
    if (!std::exchange(has_launched_, true)) {
      anchor_ = clock_.now();
    }
  }

  void leave_call() {
    end_wait();
    if (kind_ == CallKind::synchronize || (kind_ == CallKind::may_wait && has_yielded_)) {
      has_launched_ = false;
      anchor_ = has_yielded_ ? woke_ : anchor_;
    }
    if (kind_ == CallKind::synchronize) {
      queued_ = 0;
    }
    kind_ = CallKind::none;
  }

  // The driver has found the GPU busy. With no `learned`, no wait has a forecast.
  Pause on_yield(Learned* learned) {
    const Microseconds now = clock_.now();
    // A synchronization has no parts. A gap in one is a cold cache, or another thread's turn.
    const bool begins = !is_waiting_ || (now - woke_ > kSameWait && kind_ != CallKind::synchronize);
    if (begins) {
      end_wait();
      begin_wait(now, learned);
    }
    const bool had_forecast = has_forecast_;
    const Microseconds sleep = choose_sleep(now, learned);
    looked_ = woke_ = now;
    if (sleep < detail::kShortestSleep) {
      woke_ = had_forecast == has_forecast_ ? now : clock_.now();
      return {begins, {}};
    }
    clock_.sleep(sleep);
    woke_ = clock_.now();
    if (has_forecast_ && learned != nullptr) {
      learned->pacer.observe(sleep, woke_ - now);
    }
    return {begins, woke_ - now};
  }

  // The sleep comes before a query that is likely to be in vain, so that the answer is fresh. It
  // does not come after one that succeeded: that loop has got somewhere. Returns how long it slept.
  Microseconds before_query() {
    const Microseconds now = clock_.now();
    if (now - polled_ > kTightLoop) {
      polling_since_ = now;
    }
    const Microseconds sleep =
        std::min(sleep_without_forecast(now - polling_since_), kSlowestPolling);
    if (!was_busy_ || sleep < detail::kShortestSleep) {
      return {};
    }
    clock_.sleep(sleep);
    return clock_.now() - now;
  }

  void after_query(bool is_busy) {
    was_busy_ = is_busy;
    polled_ = clock_.now();
  }

 private:
  // Where the end is uncertain, the time between two looks is at most this share of the work so
  // far. That costs a program half of it on average.
  static constexpr double kMaxLateShare = 0.03;

  // A full queue holds about 1,000 launches, which take over 1 ms however short they are. A graph
  // may take more of the queue.
  static constexpr Microseconds kFullQueue{400};
  static constexpr Microseconds kFullQueueOfGraphs{100};

  // While each sleep makes room for only a few launches, the kernels are long, and the sleeps grow
  // as in one long wait.
  static constexpr long kFewLaunches = 128;

  // After a longer time between two yields, the driver has done work of its own, such as a part of
  // a copy. A new wait begins, and to sleep through that would hold up the next part.
  static constexpr Microseconds kSameWait{50};

  // Where waits have been this short, making a forecast could delay their end.
  static constexpr Microseconds kNotWorthPlanning{25};

  // After a sleep, the thread's own code runs with cold caches. That costs a Python loop up to a
  // tenth of its time between two waits, and about this much at most.
  static constexpr Microseconds kColdCaches{6};

  // A sleep beyond kLongestWarm empties the caches further, and slows much more of that code. So a
  // wait is slept in short steps unless it lasts twice as long as the code before it, or this long.
  static constexpr Microseconds kLongestKeptWarm{50'000};

  static constexpr Microseconds kTightLoop{20};
  static constexpr Microseconds kSlowestPolling{1000};

  static Microseconds sleep_without_forecast(Microseconds elapsed) {
    return std::min(kMaxLateShare * elapsed, detail::kLongestEver);
  }

  // Otherwise a launch waits for something else, such as its module.
  [[nodiscard]] bool queue_may_be_full() const { return queued_ >= kFewLaunches; }

  void begin_wait(Microseconds now, Learned* learned) {
    const bool can_learn = is_in_waiting_call() && !has_yielded_ && learned != nullptr;
    learner_ = can_learn ? learned->sites.at(site_) : nullptr;
    is_waiting_ = has_yielded_ = true;
    has_forecast_ = false;
    began_ = now;
    const Microseconds own_work = now - woke_;
    too_short_ = std::max(kNotWorthPlanning,
                          std::min(own_work / 10, kColdCaches) / kMaxLateShare - own_work);
    kept_warm_ = std::min(2 * own_work, kLongestKeptWarm);
    if (kind_ == CallKind::kernel && (std::exchange(launches_, 0) >= kFewLaunches ||
                                      !queue_may_be_full() || own_work > detail::kLongestEver)) {
      full_since_ = now;
    }
  }

  void end_wait() {
    if (learner_ != nullptr) {
      learner_->add({looked_ - began_, woke_ - began_}, began_ - anchor_);
    }
    learner_ = nullptr;
    is_waiting_ = false;
  }

  Microseconds choose_sleep(Microseconds now, Learned* learned) {
    const Microseconds elapsed = now - began_;
    if (kind_ == CallKind::kernel && queue_may_be_full()) {
      return std::max(kFullQueue, sleep_without_forecast(now - full_since_));
    }
    if (kind_ == CallKind::graph && queue_may_be_full()) {
      return std::max(kFullQueueOfGraphs, sleep_without_forecast(elapsed));
    }
    if (learned == nullptr || learner_ == nullptr || learner_->is_empty()) {
      return sleep_without_forecast(elapsed);
    }
    auto& [sites, pacer, forecast] = *learned;
    if (!has_forecast_) {
      if (elapsed < too_short_ && learner_->last_ended_within(too_short_)) {
        return {};
      }
      has_forecast_ = true;
      pacer.begin_wait();
      forecast = learner_->forecast(began_ - anchor_);
      return {};  // That took time, so look again first.
    }
    const bool stays_warm = std::max(elapsed, forecast.earliest()) < kept_warm_;
    return std::min(stays_warm ? detail::kLongestWarm : detail::kLongestEver,
                    pacer.sleep_for(forecast, elapsed, kMaxLateShare * (now - anchor_)));
  }

  Clock clock_;
  CallKind kind_ = CallKind::none;
  Word site_ = 0;
  Word last_kernel_ = 0;
  bool has_launched_ = false;  // Since the last wait.
  Microseconds anchor_{};      // The first of those launches, or else the end of that wait.

  long queued_ = 0;    // Launches since the last synchronization.
  long launches_ = 0;  // Since the queue was last full.
  Microseconds full_since_{};

  bool is_waiting_ = false;
  bool has_yielded_ = false;  // In this call.
  bool has_forecast_ = false;
  detail::Learner* learner_ = nullptr;  // Of the wait under way, if it is one to learn from.
  Microseconds began_{};
  Microseconds too_short_{};  // A wait that ends within this time is not worth sleeping in.
  Microseconds kept_warm_{};  // One that ends within this time is slept in short steps.
  Microseconds looked_{};     // When the work was last known to be running.
  Microseconds woke_{};

  bool was_busy_ = false;  // The answer to the program's last query.
  Microseconds polling_since_{};
  Microseconds polled_{};
};

}  // namespace synclab::exec
