#include "checks.hpp"
#include "task.hpp"

namespace {
std::atomic<bool> g_cancelled = false;
std::atomic<int> g_asked = 0;
}  // namespace

bool cancelled() {
  ++g_asked;
  return g_cancelled;
}

namespace harness {

const Exercise kExercise{"07_query_loop", "04_query_vs_sync"};

namespace {

// A busy machine can only make the answer late, so one timely stretch is proof.
bool asks_often(Call& call) {
  constexpr int kAsks = 4;
  constexpr double kMaxMs = kAsks * 115;
  for (int attempt = 0; attempt < 3 && !call.returned(); ++attempt) {
    const int before = g_asked;
    const double deadline = now_ms() + kMaxMs;
    call.reaches([&] { return g_asked > before || now_ms() > deadline; });
    const double begin = now_ms();
    call.reaches([&] { return g_asked > before + kAsks || now_ms() > begin + kMaxMs; });
    if (g_asked > before + kAsks) {
      return true;
    }
  }
  return false;
}

}  // namespace

void run_checks() {
  need_visible_sleep();
  cudaStream_t stream = streams()[0];
  bool done = false;
  const Action answer = [&] { done = wait_unless_cancelled(stream); };
  const int patience = rehearse([&] { Call(answer).finish(); });

  {
    const Gate work(stream);
    Call call(answer);
    call.stays(patience);
    const bool slept = call.sleeps();
    if (call.returned()) {
      returned_early();
    }
    if (!slept) {
      stayed_awake();
    }
  }
  if (!done) {
    fail("result", "The work ended and nobody cancelled, but your function returned false.");
  }

  const bool deaf = late_twice(patience, [&](int looks) {
    g_cancelled = false;
    const Gate work(stream);
    Call call(answer);
    if (!call.stays(patience)) {
      returned_early();
    }
    g_cancelled = true;
    if (call.stays(looks)) {
      return true;
    }
    if (done) {
      fail("result",
           "The wait was cancelled before the work ended, but your function returned true.");
    }
    return false;
  });
  if (deaf) {
    fail("cancel", "cancelled() became true, but your function went on waiting.");
  }

  g_cancelled = false;
  const Gate work(stream);
  Call call(answer);
  call.lasts(kLongWaitMs);  // A sleep that grows has grown by then.
  const bool often = asks_often(call);
  if (!call.stays(0)) {
    returned_early();
  }
  if (!often) {
    fail("asks",
         "During a long wait, your function asked cancelled() less than ten times a second.");
  }
}

}  // namespace harness
