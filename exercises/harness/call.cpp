#include "call.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <exception>

#include "gate.hpp"
#include "order.hpp"
#include "verdict.hpp"

namespace harness {
namespace {

constexpr int kCoarsestTickMs = 10;

std::atomic<int> g_running = 0;
std::atomic<int> g_time_limit = kHangSeconds;

}  // namespace

void check_cuda(cudaError_t status, const char* call) {
  if (status != cudaSuccess) {
    fail("cuda_error", "%s returned %s.", call, cudaGetErrorName(status));
  }
}

void set_time_limit(int seconds) { g_time_limit = seconds; }
int time_limit_seconds() { return g_time_limit; }
int stall_seconds() { return g_time_limit * kGateSeconds / kHangSeconds; }

void excuse_if_slow() {
  if (is_advancing()) {
    inconclusive("slow",
                 "Its kernels were still advancing at the time limit, which the course can raise.");
  }
}

double now_ms() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

void sleep_ms(double length) { usleep(static_cast<useconds_t>(length * 1e3)); }

Call::Call(Action action) : action_(std::move(action)) {
  ++g_running;
  if (pthread_create(&thread_, nullptr, run, this) != 0) {
    inconclusive("threads", "The system refused to start a thread.");
  }
}

void* Call::run(void* self) {
  Call& call = *static_cast<Call*>(self);
  try {
    CUDA_CHECK(cudaSetDevice(0));
    call.action_();
  } catch (const std::exception& error) {
    fail("exception", "Your function threw an exception: %s", error.what());
  }
  call.ended_ms_ = now_ms();
  call.returned_ = true;
  --g_running;
  return nullptr;
}

bool Call::running() { return g_running > 0; }

bool Call::reaches(const Condition& done, int looks) {
  const double deadline = now_ms() + stall_seconds() * 1e3;
  while (true) {
    const bool over = returned_;  // Read first: what the call did before it returned counts.
    if (done()) {
      return true;
    }
    if (over || looks <= 0) {
      return false;
    }
    if (now_ms() > deadline) {
      finish();
      inconclusive("stalled", "The GPU or the host made no progress for seconds.");
    }
    sleep_ms(kLookMs);
    const Look seen = threads_.look();
    if (seen != Look::held_up) {
      // Where CPU time moves in coarse ticks, the look that sees one stands for those that did not.
      looks -= std::clamp(threads_.ran_ms(), kLookMs, kCoarsestTickMs) / kLookMs;
      ++(seen == Look::asleep ? asleep_looks_ : awake_looks_);
    }
  }
}

bool Call::stays(int looks) {
  const bool returned = reaches([this] { return returned_.load(); }, looks);
  // A gate that gives up lets a right answer return.
  if (a_gate_gave_up()) {
    inconclusive("gate", "A gate gave up before the checks could open it.");
  }
  return !returned;
}

bool Call::sleeps(int looks) {
  asleep_looks_ = awake_looks_ = 0;
  reaches([&] { return 2 * std::max(asleep_looks_, awake_looks_) > looks; });
  stays(0);
  return asleep_looks_ > awake_looks_;
}

void Call::finish() {
  if (finished_) {
    return;
  }
  finished_ = true;
  open_every_gate();
  const double deadline = now_ms() + time_limit_seconds() * 1e3;
  while (!returned_) {
    if (now_ms() > deadline) {
      excuse_if_slow();
      fail("hangs", "Your function had not returned %d s after the GPU was free to finish.",
           time_limit_seconds());
    }
    sleep_ms(0.5);
  }
  pthread_join(thread_, nullptr);
  if (const cudaError_t status = cudaDeviceSynchronize()) {
    fail("cuda_error", "After your function, cudaDeviceSynchronize() returned %s.",
         cudaGetErrorName(status));
  }
  accesses_ = accesses_since(accesses_);
  if (a_gate_gave_up()) {
    inconclusive("gate", "A gate gave up before the checks could open it.");
  }
}

}  // namespace harness
