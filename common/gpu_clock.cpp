#include "common/gpu_clock.hpp"

#include <algorithm>

#include "common/gate.hpp"
#include "common/handles.hpp"

namespace lab {

ClockFix fix_clocks() {
  need_async_launches();
  const Micros tick = std::chrono::nanoseconds(timer_steps().shortest_ns);
  const Mapped<Echo> echo;
  const Stream stream(cudaStreamNonBlocking);
  echo_kernel(stream, echo.get(), Gate::kLongest);
  CUDA_READY(cudaStreamQuery(stream));  // Sends a batched launch on its way.

  ClockFix best{.gpu_ns = 0, .host = {}, .error = Micros::max()};
  for (std::uint32_t round = 0; round < kEchoRounds; ++round) {
    const Instant asked = now();
    echo->asked = round + 1;
    spin_until("the GPU to tell its time", [&] { return echo->answer_ns[round] != 0; });
    const Micros one_way = (now() - asked) / 2;
    if (one_way + tick < best.error) {
      best = {.gpu_ns = echo->answer_ns[round], .host = asked + one_way, .error = one_way + tick};
    }
  }
  return best;
}

TimerSteps watch_timer() {
  const Mapped<TimerSteps> steps;
  timer_kernel(nullptr, 10ms, steps.get());
  CUDA_CHECK(cudaDeviceSynchronize());
  return steps[0];
}

const TimerSteps& timer_steps() {
  static const TimerSteps kSteps = watch_timer();
  return kSteps;
}

Instant GpuClock::to_host(std::uint64_t gpu_ns) const {
  // Subtract as integers: a double cannot hold the timer's reading to the nanosecond.
  const auto since = [&](std::uint64_t time) {
    return static_cast<double>(static_cast<std::int64_t>(time - before_.gpu_ns));
  };
  return before_.host + (after_.host - before_.host) * (since(gpu_ns) / since(after_.gpu_ns));
}

Micros GpuClock::error() const { return std::max(before_.error, after_.error); }

}  // namespace lab
