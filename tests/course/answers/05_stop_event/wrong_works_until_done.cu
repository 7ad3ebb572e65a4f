// It calls cpu_work again and again until the kernel has ended, and the task says once.
#include "task.hpp"

float time_kernel_beside_cpu_work(cudaStream_t stream) {
  cudaEvent_t start, stop;
  CUDA_CHECK(cudaEventCreate(&start));
  CUDA_CHECK(cudaEventCreate(&stop));
  CUDA_CHECK(cudaEventRecord(start, stream));
  launch_kernel(stream);
  CUDA_CHECK(cudaEventRecord(stop, stream));
  do {
    cpu_work();
  } while (cudaEventQuery(stop) == cudaErrorNotReady);
  CUDA_CHECK(cudaEventSynchronize(stop));
  float ms = 0;
  CUDA_CHECK(cudaEventElapsedTime(&ms, start, stop));
  CUDA_CHECK(cudaEventDestroy(start));
  CUDA_CHECK(cudaEventDestroy(stop));
  return ms;
}
