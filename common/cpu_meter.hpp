// What a stretch of time cost the CPU.
#pragma once

#include <optional>

#include "common/clock.hpp"

namespace lab {

struct CpuUse {
  Micros wall{};
  Micros process{};  // Every thread, the driver's own included.
  Micros thread{};   // The calling thread alone.
  // The process's time by where it was spent. Linux samples these at its timer tick.
  Micros user{};
  Micros system{};
  std::optional<long> sleeps;  // The thread's voluntary context switches, where they are counted.
};

// Construct it and read it on the same thread.
class CpuMeter {
 public:
  CpuMeter();
  [[nodiscard]] CpuUse read() const;

 private:
  CpuUse start_;
};

// The smallest step of the process's CPU clock: under 1 us on Linux, 10 ms in some sandboxes.
Micros cpu_clock_tick();

}  // namespace lab
