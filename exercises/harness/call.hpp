// Runs a function on a thread of its own, and watches it from this one.
//
// Patience is counted in looks at the process's threads, and not in time. A look counts only if no
// thread was held up, so a busy machine makes a check slower but does not change what it sees.
#pragma once

#include <pthread.h>

#include <atomic>
#include <climits>
#include <functional>

#include "accesses.hpp"
#include "threads.hpp"

namespace harness {

using Action = std::function<void()>;
using Condition = std::function<bool()>;

inline constexpr int kLookMs = 2;
inline constexpr int kLongWaitMs = 500;
inline constexpr int kHangSeconds = 8;  // The time limit, unless the course raises it.

// How long one call may take. The other deadlines grow with it.
void set_time_limit(int seconds);
int time_limit_seconds();
// How long the checks wait for progress, and a gate without a GPU for the checks.
int stall_seconds();

// At a time limit: ends the run as inconclusive if the answer's work is only slow.
void excuse_if_slow();

double now_ms();
void sleep_ms(double length);

class Call {
 public:
  explicit Call(Action action);
  ~Call() { finish(); }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  [[nodiscard]] bool returned() const { return returned_; }

  // Whether the call is still under way after this many looks.
  bool stays(int looks);

  // Lets it run until it is this old, or has returned.
  void lasts(double ms) {
    reaches([&] { return now_ms() > began_ms_ + ms; });
  }

  // Whether `done` comes true before the call returns, and within this many looks if any are given.
  bool reaches(const Condition& done, int looks = INT_MAX);

  // Whether most of the next looks find every thread asleep.
  bool sleeps(int looks = 21);

  // Opens every gate, and waits for the call and for whatever it has queued.
  void finish();

  // Finishes the call, and says who read and wrote memory between its start and its finish.
  const AccessCounts& accesses() {
    finish();
    return accesses_;
  }

  [[nodiscard]] double began_ms() const { return began_ms_; }
  [[nodiscard]] double ended_ms() const { return ended_ms_; }

  // Whether any call is under way.
  static bool running();

 private:
  static void* run(void* self);

  Action action_;
  Threads threads_;
  AccessCounts accesses_ = accesses_so_far();  // Until the finish, those before the call.
  int asleep_looks_ = 0;
  int awake_looks_ = 0;
  double began_ms_ = now_ms();
  std::atomic<double> ended_ms_ = 0;
  std::atomic<bool> returned_ = false;
  bool finished_ = false;
  pthread_t thread_{};
};

}  // namespace harness
