// A second thread calls cpu_work once while the kernel runs, and the events bracket the kernel.
#include <future>

#include "task.hpp"

float time_kernel_beside_cpu_work(cudaStream_t stream) {
  cudaEvent_t start, stop;
  CUDA_CHECK(cudaEventCreate(&start));
  CUDA_CHECK(cudaEventCreate(&stop));
  CUDA_CHECK(cudaEventRecord(start, stream));
  launch_kernel(stream);
  CUDA_CHECK(cudaEventRecord(stop, stream));
  std::future<void> work = std::async(std::launch::async, cpu_work);
  CUDA_CHECK(cudaEventSynchronize(stop));
  float ms = 0;
  CUDA_CHECK(cudaEventElapsedTime(&ms, start, stop));
  work.get();
  CUDA_CHECK(cudaEventDestroy(start));
  CUDA_CHECK(cudaEventDestroy(stop));
  return ms;
}
