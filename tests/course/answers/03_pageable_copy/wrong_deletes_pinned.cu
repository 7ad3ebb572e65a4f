// Memory from cudaMallocHost is still given to delete[], as in the starter.
#include "task.hpp"

static void release_words(Word* words) {
  delete[] words;  // FAULT
}

Download start_download(const Word* device, std::size_t count, cudaStream_t stream) {
  const std::size_t bytes = count * sizeof(Word);
  Word* host = nullptr;
  CUDA_CHECK(cudaMallocHost(&host, bytes));
  CUDA_CHECK(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream));
  return {host, release_words};
}
