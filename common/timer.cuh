// The GPU's own timer, for kernels that last a set time or give up at a deadline.
#pragma once

#include <cstdint>

#include "common/clock.hpp"

namespace lab {

inline std::uint64_t to_ns(Micros length) {
  return std::chrono::round<std::chrono::nanoseconds>(length).count();
}

inline __device__ std::uint64_t timer_ns() {
  std::uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

}  // namespace lab
