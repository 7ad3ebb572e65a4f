#include <numeric>
#include <vector>

#include "task.hpp"

__global__ void add_left(const Word* from, Word* to, int count, int distance) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    to[i] = from[i] + (i >= distance ? from[i - distance] : 0);
  }
}

void scan(cudaStream_t stream, Word* words, Word* spare, int count) {
  const int blocks = (count + 255) / 256;
  const std::size_t bytes = count * sizeof(Word);
  for (int distance = 1; distance < count; distance *= 2) {
    add_left<<<blocks, 256, 0, stream>>>(words, spare, count, distance);
    CUDA_CHECK(cudaMemcpyAsync(words, spare, bytes, cudaMemcpyDeviceToDevice, stream));
  }
  CUDA_CHECK(cudaGetLastError());
}
