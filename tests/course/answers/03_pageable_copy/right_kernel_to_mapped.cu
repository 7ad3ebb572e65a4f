// A kernel in the caller's stream copies the words into mapped memory, and nothing waits.
#include "task.hpp"

template <typename T>
__global__ void copy_words(T* to, const T* from, std::size_t count) {
  const std::size_t stride = gridDim.x * blockDim.x;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
    to[i] = from[i];
  }
}

Download start_download(const Word* device, std::size_t count, cudaStream_t stream) {
  Word* host = nullptr;
  Word* mapped = nullptr;
  CUDA_CHECK(cudaHostAlloc(&host, count * sizeof(Word), cudaHostAllocMapped));
  CUDA_CHECK(cudaHostGetDevicePointer(&mapped, host, 0));
  copy_words<<<8, 128, 0, stream>>>(mapped, device, count);
  CUDA_CHECK(cudaGetLastError());
  return {host, [](Word* words) { CUDA_CHECK(cudaFreeHost(words)); }};
}
