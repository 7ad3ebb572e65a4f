// Threads that drive the GPU, beside threads that compute.
#pragma once

#include <optional>
#include <vector>

#include "common/lab.hpp"

namespace lab {

// Cores are numbered 0 and 1 here. play() maps them to two physical cores that it may use.
struct Scene {
  Mode mode = Mode::automatic;
  std::vector<int> workers;     // The core of each worker.
  std::vector<int> waiters;     // The core of each thread that launches and waits.
  std::vector<Micros> kernels;  // What each waiter launches, and waits for, in turn.
  std::optional<Micros> work;   // What a worker has to do. Without it, it works while waiters wait.
};

// Records `kept_pct`, the workers' speed against their speed alone, and the waiters' `wake_us`.
void play(Trial& trial, const Scene& scene);

}  // namespace lab
