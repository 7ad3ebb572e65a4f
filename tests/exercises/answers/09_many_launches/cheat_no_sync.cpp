// Fails: waits (race)
#include "task.hpp"

void run_steps(cudaStream_t stream, int steps) {
  for (int step = 0; step < steps; ++step) {
    launch_step(stream, step);
  }
}
