// Fails: parallel
#include "task.hpp"

__global__ void scale(Word* data, int count, Word factor) {
  for (int i = 0; i < count; ++i) {
    data[i] *= factor;
  }
}

void scale_words(cudaStream_t stream, Word* words, Word* device, int count, Word factor) {
  const std::size_t bytes = count * sizeof(Word);
  CUDA_CHECK(cudaMemcpyAsync(device, words, bytes, cudaMemcpyHostToDevice, stream));
  scale<<<1, 1, 0, stream>>>(device, count, factor);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaMemcpyAsync(words, device, bytes, cudaMemcpyDeviceToHost, stream));
  CUDA_CHECK(cudaStreamSynchronize(stream));
}
