#include "common/wait_meter.hpp"

namespace lab {

WakeLog::WakeLog(std::size_t waits) : stamps_(waits), launched_(waits), woke_(waits) {}

Stamp* WakeLog::launching() {
  launched_.at(next_) = now();
  return &stamps_[next_];
}

void WakeLog::woke() {
  woke_.at(next_) = now();
  require(stamps_[next_].ended(), "a wait returned before its kernel had ended");
  ++next_;
}

std::vector<Micros> WakeLog::wake_ups(const GpuClock& clock) const {
  std::vector<Micros> delays(next_);
  for (std::size_t i = 0; i < next_; ++i) {
    delays[i] = woke_[i] - clock.to_host(stamps_[i].end_ns);
  }
  return delays;
}

std::vector<Micros> WakeLog::round_trip_overheads() const {
  std::vector<Micros> overheads(next_);
  for (std::size_t i = 0; i < next_; ++i) {
    overheads[i] = woke_[i] - launched_[i] - stamps_[i].length();
  }
  return overheads;
}

WaitMeter::WaitMeter(Trial& trial)
    : WakeLog(trial.iterations()), trial_(trial), before_(fix_clocks()) {}

CpuUse WaitMeter::finish() {
  const CpuUse cpu = cpu_.read();
  trial_.set("cpu_pct", percent(cpu.process, cpu.wall));
  for (const Micros delay : wake_ups(GpuClock(before_, fix_clocks()))) {
    trial_.sample("wake_us", delay);
  }
  return cpu;
}

}  // namespace lab
