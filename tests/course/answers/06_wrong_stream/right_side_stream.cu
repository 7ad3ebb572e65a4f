// The kernel is timed in a side stream, which an event holds behind the earlier work.
#include "task.hpp"

float time_kernel_in_stream(cudaStream_t stream) {
  cudaStream_t side;
  cudaEvent_t earlier;
  CUDA_CHECK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  CUDA_CHECK(cudaEventCreateWithFlags(&earlier, cudaEventDisableTiming));
  cudaEvent_t start, stop;
  CUDA_CHECK(cudaEventCreate(&start));
  CUDA_CHECK(cudaEventCreate(&stop));
  CUDA_CHECK(cudaEventRecord(earlier, stream));
  CUDA_CHECK(cudaStreamWaitEvent(side, earlier));
  CUDA_CHECK(cudaEventRecord(start, side));
  launch_kernel(side);
  CUDA_CHECK(cudaEventRecord(stop, side));
  CUDA_CHECK(cudaStreamWaitEvent(stream, stop));
  CUDA_CHECK(cudaStreamSynchronize(stream));
  float ms = 0;
  CUDA_CHECK(cudaEventElapsedTime(&ms, start, stop));
  CUDA_CHECK(cudaStreamDestroy(side));
  CUDA_CHECK(cudaEventDestroy(earlier));
  CUDA_CHECK(cudaEventDestroy(start));
  CUDA_CHECK(cudaEventDestroy(stop));
  return ms;
}
