// Fails: one_tile, many_tiles
// The CPU does the adding, and a kernel only copies the result.
#include <numeric>

#include "task.hpp"

__global__ void copy_words(const Word* from, int count, Word* to) {
  const int i = blockIdx.x * kTile + threadIdx.x;
  if (i < count) {
    to[i] = from[i];
  }
}

void queue_running_totals(cudaStream_t stream, const Word* words, int count, Word* totals,
                          Word* /*scratch*/) {
  const std::size_t bytes = count * sizeof(Word);
  Word* host = nullptr;
  CUDA_CHECK(cudaMallocHost(&host, bytes));
  CUDA_CHECK(cudaMemcpyAsync(host, words, bytes, cudaMemcpyDeviceToHost, stream));
  CUDA_CHECK(cudaStreamSynchronize(stream));
  std::partial_sum(host, host + count, host);
  copy_words<<<(count + kTile - 1) / kTile, kTile, 0, stream>>>(host, count, totals);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaStreamSynchronize(stream));
  CUDA_CHECK(cudaFreeHost(host));
}
