#include "windows.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "captures.hpp"
#include "cupti.hpp"
#include "launch_barrier.hpp"
#include "records.hpp"
#include "steps.hpp"

namespace synclab::profiler {
namespace {

using cupti::api;

// A window closes when it has seen enough rounds of the program's loop, or is full, or is too long.
constexpr Int kShortest = 20 * kMillisecond, kEnoughRounds = 5, kCalls = 3000, kLongest = kSecond;
// Before that, it must have held two of the program's steps, within these limits.
constexpr Int kMaxCalls = 8000, kMaxLength = 3 * kSecond;
// So many launches with no request for a buffer show that another profiler has the records.
constexpr Int kLaunchesWithoutBuffer = 10;
// The gaps grow, so that a short run has a few windows and a long one pays little for them.
constexpr Int kFirstGap = 60 * kMillisecond, kGrowth = 4, kLongGap = 2 * kSecond;
// After a novelty the program has come to other work, and the gaps begin anew. Not for ever.
constexpr Int kMaxRestarts = 32;
constexpr Int kTick = 20 * kMillisecond, kTickInWindow = 2 * kMillisecond;

Cell calls_in_window;

class Schedule {
 public:
  void begin(Int from) {
    from_ = from;
    if (now() >= from_) {
      open();
    }
  }

  [[nodiscard]] Int pause() const { return is_open_ && since_ != 0 ? kTickInWindow : kTick; }

  void tick() {
    const Int queued = process().queued;
    const bool is_active = std::exchange(queued_, queued) != queued;
    if (is_open_) {
      since_ = since_ == 0 && is_active ? now() : since_;
      if (has_seen_enough()) {
        switch_safely([this] { close(); });
      }
      return;
    }
    if (has_buffer_out() && is_tracing_ours() && now() >= next_flush_) {
      flush(0);
    }
    // One long wait is use of the GPU too, so idle time counts for a little.
    active_ += is_active ? kTick : kTick / 20;
    if (is_active && now() >= from_ && is_tracing_ours() && is_due()) {
      switch_safely([this] { open(); });
    }
  }

  void open_now() {
    from_ = 0;
    if (!is_open_ && is_tracing_ours()) {
      switch_safely([this] { open(); });
    }
  }

  void end() {
    from_ = INT64_MAX;
    if (is_open_) {
      switch_safely([this] { close(); });
    }
    if (has_buffer_out() && is_tracing_ours()) {
      flush(cupti::kForcedFlush);
    }
  }

 private:
  static bool is_tracing_ours() {
    return process().activity_taken == 0 && process().activity_error == 0;
  }

  [[nodiscard]] bool has_buffer() const { return had_buffer_ || buffers_asked_for != asked_; }

  [[nodiscard]] bool was_busy() const {
    return process().launches - launches_at_open_ >= kLaunchesWithoutBuffer;
  }

  [[nodiscard]] bool is_in_new_streak() const {
    return process().novelties != novelties_ && restarts_ < kMaxRestarts;
  }

  [[nodiscard]] bool is_due() const {
    if (!is_in_new_streak()) {
      return active_ >= gap_;
    }
    return (active_ >= kFirstGap && has_streak_lasted(kFirstGap)) ||
           active_ >= std::max(gap_, kLongGap);
  }

  bool has_seen_enough() {
    const Int length = since_ == 0 ? 0 : now() - since_;
    step_ = std::max(step_, take_longest_cycle());
    const bool has_steps = length >= 2 * step_ + step_ / 2 || 2 * step_ > kMaxLength;
    return calls_in_window >= kMaxCalls || length >= kMaxLength ||
           (has_steps && (calls_in_window >= kCalls || length >= kLongest ||
                          (length >= kShortest && process().rounds - rounds_ >= kEnoughRounds &&
                           (has_buffer() || was_busy()))));
  }

  template <typename Action>
  void switch_safely(Action action) {
    if (is_any_capture_open() || now() < next_attempt_) {
      return;
    }
    const bool was_done = launch_barrier.when_empty([&] {
      const bool may = !is_any_capture_open();
      if (may) {
        action();
      }
      return may;
    });
    next_attempt_ = was_done ? 0 : now() + kTick;
  }

  template <typename Action>
  void timed(Action action) {
    const Int began = now();
    action();
    const Int taken = now() - began;
    cost_ += taken;
    add(process().switching_ns, taken);
  }

  void open() {
    ++tracing_changes;
    cost_ = 0;
    if (is_in_new_streak()) {
      ++restarts_;
      gap_ = kFirstGap;
    }
    novelties_ = process().novelties;
    step_ = take_longest_cycle();
    timed([] { process().activity_error = start_tracing(); });
    is_open_ = true;
    calls_in_window = 0;
    since_ = process().queued == 0 ? 0 : now();
    rounds_ = process().rounds;
    launches_at_open_ = process().launches;
    had_buffer_ = has_buffer_out();
    asked_ = buffers_asked_for;
    open_window = ++number_;
  }

  void close() {
    open_window = 0;
    is_open_ = false;
    // The later of two clients gets the records. It is left its tracing.
    if (was_busy() && !has_buffer() && is_tracing_ours()) {
      process().activity_taken = 1;
    } else {
      timed(stop_tracing);
    }
    ++tracing_changes;
    active_ = 0;
    // A larger window is paid for by a longer gap.
    const Int calls = std::clamp<Int>(calls_in_window, kCalls, kMaxCalls);
    const Int most = std::max(kLongGap, 200 * cost_);
    gap_ = number_ == 1 ? kFirstGap : std::min(kGrowth * gap_, most) * calls / kCalls;
    next_flush_ = now();
    flush_gap_ = kTick;
  }

  // A buffer comes back only when all of its work has run, which may be much later.
  void flush(unsigned flags) {
    ++tracing_changes;
    timed([&] { api.ActivityFlushAll(flags); });
    ++tracing_changes;
    flush_gap_ = std::min(2 * flush_gap_, kSecond);
    next_flush_ = now() + flush_gap_;
  }

  bool is_open_ = false;
  bool had_buffer_ = false;
  Int novelties_ = 0, step_ = 0, restarts_ = 0, next_attempt_ = 0;
  Int from_ = 0, number_ = 0, since_ = 0, rounds_ = 0, cost_ = 0, asked_ = 0;
  Int queued_ = 0, launches_at_open_ = 0, active_ = 0, gap_ = kFirstGap;
  Int next_flush_ = 0, flush_gap_ = 0;
};

Schedule schedule;
pthread_mutex_t scheduling = PTHREAD_MUTEX_INITIALIZER;
std::atomic<bool> has_ended;
void (*stop_callbacks)() = nullptr;

void* run(void* /*nothing*/) {
  for (Int pause = kTick; !has_ended;) {
    usleep(pause / kMicrosecond);
    pthread_mutex_lock(&scheduling);
    if (!has_ended && process().stop != 0) {
      schedule.end();
      stop_callbacks();
      has_ended = true;
    } else if (!has_ended) {
      schedule.tick();
      pause = schedule.pause();
    }
    pthread_mutex_unlock(&scheduling);
  }
  return nullptr;
}

void when_scheduled(void (*action)()) {
  const timespec deadline{now(CLOCK_REALTIME) / kSecond + 3, 0};
  if (pthread_mutex_timedlock(&scheduling, &deadline) == 0) {
    action();
    pthread_mutex_unlock(&scheduling);
  }
}

// A flush in a forked child would hang, and there `shared_counters` is null.
void end_at_exit() {
  if (shared_counters != nullptr && !has_ended.exchange(true)) {
    end_windows();
  }
}

}  // namespace

bool take_room_in_window(Int calls) { return calls_in_window.fetch_add(calls) < kMaxCalls; }

void open_window_now() {
  if (!has_ended) {
    when_scheduled([] { schedule.open_now(); });
  }
}

void end_windows() {
  when_scheduled([] { schedule.end(); });
}

void start_windows(Int from, void (*stop)()) {
  stop_callbacks = stop;
  process().activity_error = start_records();
  if (process().activity_error == cupti::kSuccess) {
    schedule.begin(from);
  }
  std::atexit(end_at_exit);
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, run, nullptr) == 0) {
    pthread_detach(thread);
  } else {
    end_at_exit();
  }
}

}  // namespace synclab::profiler
