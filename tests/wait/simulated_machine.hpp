// A simulated clock for the two waiting policies. Its times test their logic, and are no
// measurement. The costs are shaped after labs 02 and 09 in recorded/h100, a virtual machine.
#pragma once

#include <chrono>
#include <cmath>
#include <random>
#include <synclab/wait/options.hpp>

// A machine whose sleeps return late, the longer ones more so.
struct World {
  using Microseconds = synclab::Microseconds;

  Microseconds time = std::chrono::seconds(1);
  Microseconds asleep{};
  long sleeps = 0;
  long long_sleeps = 0;
  Microseconds long_sleeps_cpu{};  // What they cost beyond the 7 us of a short one.
  Microseconds extra_oversleep{};
  bool signals = false;
  std::mt19937 random{7};

  double uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  }

  // The time awake since `before`, and 7 us for each sleep.
  [[nodiscard]] Microseconds awake_since(const World& before) const {
    return time - before.time - (asleep - before.asleep) +
           Microseconds(7) * (sleeps - before.sleeps);
  }

  [[nodiscard]] Microseconds cpu_since(const World& before) const {
    return awake_since(before) + long_sleeps_cpu - before.long_sleeps_cpu;
  }

  void sleep(Microseconds length) {
    const bool is_long = length.count() > 200;
    const Microseconds late(is_long ? uniform(10, 90) : uniform(5, 7));
    const Microseconds taken = signals ? length * uniform(0, 1) : length + late + extra_oversleep;
    time += taken;
    asleep += taken;
    ++sleeps;
    if (is_long) {
      ++long_sleeps;
      long_sleeps_cpu += Microseconds(5 + 125 * (1 - std::exp((200 - length.count()) / 1500)));
    }
  }
};

struct SimulatedClock {
  World* world;
  [[nodiscard]] synclab::Microseconds now() const { return world->time; }
  void sleep(synclab::Microseconds length) const { world->sleep(length); }
};
