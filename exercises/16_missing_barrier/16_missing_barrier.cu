#include "task.hpp"

// A block halves its tile again and again: each thread of the lower half adds one of the upper.
__global__ void sum_tiles(const Word* words, int count, Word* sums) {
  __shared__ Word tile[kTile];
  const int t = threadIdx.x;
  const int i = blockIdx.x * kTile + t;
  if (i < count) {
    tile[t] = words[i];
  }
  for (int half = kTile / 2; half > 0; half /= 2) {
    if (t < half) {
      tile[t] += tile[t + half];
    }
  }
  if (t == 0) {
    sums[blockIdx.x] = tile[0];
  }
}

void queue_tile_sums(cudaStream_t stream, const Word* words, int count, Word* sums) {
  sum_tiles<<<(count + kTile - 1) / kTile, kTile, 0, stream>>>(words, count, sums);
  CUDA_CHECK(cudaGetLastError());
}
