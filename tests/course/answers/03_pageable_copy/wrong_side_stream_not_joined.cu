// The copy follows the kernel in a side stream, which the caller's sync does not wait for.
#include "task.hpp"

Download start_download(const Word* device, std::size_t count, cudaStream_t stream) {
  const std::size_t bytes = count * sizeof(Word);
  Word* host = nullptr;
  CUDA_CHECK(cudaMallocHost(&host, bytes));
  cudaStream_t side;
  cudaEvent_t written;
  CUDA_CHECK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  CUDA_CHECK(cudaEventCreateWithFlags(&written, cudaEventDisableTiming));
  CUDA_CHECK(cudaEventRecord(written, stream));
  CUDA_CHECK(cudaStreamWaitEvent(side, written));
  CUDA_CHECK(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, side));  // FAULT
  CUDA_CHECK(cudaEventDestroy(written));
  CUDA_CHECK(cudaStreamDestroy(side));
  return {host, [](Word* words) { CUDA_CHECK(cudaFreeHost(words)); }};
}
