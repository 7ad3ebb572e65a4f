// The real clock, with sleeps that end on time.
#pragma once

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <ctime>

#include "synclab/wait/options.hpp"

namespace synclab::detail {

struct LinuxClock {
  // As steady_clock, which would make `synclab exec` load a libstdc++ ahead of the program's own.
  static Microseconds now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  // Linux lets a sleep run over by the thread's timer slack, 50 us by default. It is lowered for
  // the sleep alone. A signal ends the sleep early, which the caller takes as one more chance to
  // ask.
  static void sleep(Microseconds length) {
    const auto nanoseconds = std::chrono::duration_cast<std::chrono::nanoseconds>(length).count();
    const timespec time{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
    const int slack = prctl(PR_GET_TIMERSLACK, 0UL, 0UL, 0UL, 0UL);
    const bool lowered = slack > 1 && prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL) == 0;
    // The library's function is a point of thread cancellation, which CUDA's waits are not.
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time, nullptr);
    if (lowered) {
      prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(slack), 0UL, 0UL, 0UL);
    }
  }
};

}  // namespace synclab::detail
