// The host's clock, and the two ways to pass time on the CPU.
#pragma once

#include <chrono>
#include <string>

#include "common/error.hpp"

namespace lab {

using namespace std::chrono_literals;

using Micros = std::chrono::duration<double, std::micro>;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Micros>;

// No wait on the host lasts longer than this.
inline constexpr std::chrono::seconds kWaitLimit{5};

inline Instant now() { return std::chrono::steady_clock::now(); }

inline double percent(Micros part, Micros whole) { return 100 * (part / whole); }

template <typename Action>
Micros time_of(const Action& action) {
  const Instant begin = now();
  action();
  return now() - begin;
}

// Keeps the core busy: stands for a CPU function of known length.
inline void compute_for(Micros length) {
  const Instant end = now() + length;
  while (now() < end) {
  }
}

// Asks `done` until it says yes, and calls `between` after each no.
template <typename Done, typename Between>
void poll_until(const char* what, const Done& done, const Between& between) {
  const Instant deadline = now() + kWaitLimit;
  while (!done()) {
    if (now() > deadline && !done()) {
      throw Failure("gave up after " + std::to_string(kWaitLimit.count()) + " s of waiting for " +
                    what + ". Is another process holding the GPU?");
    }
    between();
  }
}

template <typename Done>
void spin_until(const char* what, const Done& done) {
  poll_until(what, done, [] {});
}

}  // namespace lab
