// The steps take turns in two streams, and nothing orders a step behind the one before it.
#include "task.hpp"

void run_steps(cudaStream_t stream, int steps) {
  cudaStream_t second;
  CUDA_CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  for (int step = 0; step < steps; ++step) {
    launch_step(step % 2 == 0 ? stream : second, step);  // FAULT
  }
  CUDA_CHECK(cudaStreamSynchronize(stream));
  CUDA_CHECK(cudaStreamSynchronize(second));
  CUDA_CHECK(cudaStreamDestroy(second));
}
