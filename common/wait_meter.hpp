// Measures a series of waits for kernels: how late each one woke, and what they cost the CPU.
#pragma once

#include <vector>

#include "common/cpu_meter.hpp"
#include "common/gpu_clock.hpp"
#include "common/handles.hpp"
#include "common/trial.hpp"

namespace lab {

// Pairs each kernel's last act, by the GPU's timer, with the moment that its wait returned.
// It needs no second thread, so it adds nothing to the CPU figures and works on one core.
class WakeLog {
 public:
  explicit WakeLog(std::size_t waits);

  // Call right before a launch, and give the stamp to the kernel.
  Stamp* launching();
  // Call right after the wait. Throws if the kernel has not ended.
  void woke();

  // From the kernel's last act to the wait's return.
  [[nodiscard]] std::vector<Micros> wake_ups(const GpuClock& clock) const;
  // From launch to return, less the kernel. This holds the cost of the launch as well.
  [[nodiscard]] std::vector<Micros> round_trip_overheads() const;

 private:
  Mapped<Stamp> stamps_;
  std::vector<Instant> launched_;
  std::vector<Instant> woke_;
  std::size_t next_ = 0;
};

// A WakeLog for one wait in each iteration of a trial, with a CPU meter around them all.
class WaitMeter : public WakeLog {
 public:
  explicit WaitMeter(Trial& trial);

  // Records `wake_us` with its samples, and `cpu_pct`. Returns the rest of the CPU figures.
  CpuUse finish();

 private:
  Trial& trial_;
  ClockFix before_;
  CpuMeter cpu_;
};

}  // namespace lab
