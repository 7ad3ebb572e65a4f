// It asks for the time before it waits, and ignores the cudaErrorNotReady that it gets.
#include "task.hpp"

float time_kernel(cudaStream_t stream) {
  cudaEvent_t start, stop;
  CUDA_CHECK(cudaEventCreate(&start));
  CUDA_CHECK(cudaEventCreate(&stop));
  CUDA_CHECK(cudaEventRecord(start, stream));
  launch_kernel(stream);
  CUDA_CHECK(cudaEventRecord(stop, stream));
  float ms = 0;
  cudaEventElapsedTime(&ms, start, stop);  // FAULT
  CUDA_CHECK(cudaStreamSynchronize(stream));
  CUDA_CHECK(cudaEventDestroy(start));
  CUDA_CHECK(cudaEventDestroy(stop));
  return ms;
}
