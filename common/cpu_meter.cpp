#include "common/cpu_meter.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <thread>

namespace lab {
namespace {

Micros read_clock(clockid_t clock) {
  timespec time{};
  check_system(clock_gettime(clock, &time), "clock_gettime");
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

Micros to_micros(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

rusage usage_of(int who) {
  rusage usage{};
  check_system(getrusage(who, &usage), "getrusage");
  return usage;
}

bool switches_are_counted() {
  static const bool kCounted = [] {
    std::this_thread::sleep_for(1ms);
    return usage_of(RUSAGE_THREAD).ru_nvcsw > 0;
  }();
  return kCounted;
}

CpuUse totals() {
  CpuUse use;
  if (switches_are_counted()) {
    use.sleeps = usage_of(RUSAGE_THREAD).ru_nvcsw;
  }
  const rusage usage = usage_of(RUSAGE_SELF);
  use.user = to_micros(usage.ru_utime);
  use.system = to_micros(usage.ru_stime);
  use.thread = read_clock(CLOCK_THREAD_CPUTIME_ID);
  use.process = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  use.wall = now().time_since_epoch();
  return use;
}

}  // namespace

CpuMeter::CpuMeter() : start_(totals()) {}

CpuUse CpuMeter::read() const {
  CpuUse use = totals();
  use.wall -= start_.wall;
  use.process -= start_.process;
  use.thread -= start_.thread;
  use.user -= start_.user;
  use.system -= start_.system;
  if (use.sleeps && start_.sleeps) {
    *use.sleeps -= *start_.sleeps;
  }
  return use;
}

Micros cpu_clock_tick() {
  const auto step = [] {
    const Micros before = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    Micros after{};
    spin_until("the CPU clock to move", [&] {
      after = read_clock(CLOCK_PROCESS_CPUTIME_ID);
      return after > before;
    });
    return after - before;
  };
  return std::min({step(), step(), step()});
}

}  // namespace lab
