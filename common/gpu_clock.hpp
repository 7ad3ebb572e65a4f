// Puts readings of the GPU's timer on the host's clock. The two differ in offset and in rate.
#pragma once

#include <cstdint>

#include "common/clock.hpp"
#include "common/kernels.hpp"

namespace lab {

// One moment on both clocks: the GPU's timer read `gpu_ns` within `error` of `host`.
struct ClockFix {
  std::uint64_t gpu_ns = 0;
  Instant host;
  Micros error{};
};

// Asks a running kernel for its time, again and again, and keeps the quickest exchange. The answer
// was read between question and reply, so half of that round trip bounds the error.
ClockFix fix_clocks();

// How the GPU's timer moves while a kernel watches it, and the first such answer in this process.
TimerSteps watch_timer();
const TimerSteps& timer_steps();

// A straight line through a fix taken before the work and one taken after it.
class GpuClock {
 public:
  GpuClock(const ClockFix& before, const ClockFix& after) : before_(before), after_(after) {}
  [[nodiscard]] Instant to_host(std::uint64_t gpu_ns) const;
  [[nodiscard]] Micros error() const;

 private:
  ClockFix before_;
  ClockFix after_;
};

}  // namespace lab
