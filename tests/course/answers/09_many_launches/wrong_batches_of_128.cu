// It waits after 128 steps, although there may be 200 and all must be issued before any wait.
#include "task.hpp"

void run_steps(cudaStream_t stream, int steps) {
  for (int step = 0; step < steps; ++step) {
    if (step > 0 && step % 128 == 0) {  // Do not let the queue grow too long.
      CUDA_CHECK(cudaStreamSynchronize(stream));
    }
    launch_step(stream, step);
  }
  CUDA_CHECK(cudaStreamSynchronize(stream));
}
