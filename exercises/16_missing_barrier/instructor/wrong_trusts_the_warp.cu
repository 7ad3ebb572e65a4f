// Fails: whole_tiles, any_length, teamwork
// The last steps are within one warp, whose threads need not run in step.
#include "task.hpp"

// A block halves its tile again and again: each thread of the lower half adds one of the upper.
__global__ void sum_tiles(const Word* words, int count, Word* sums) {
  __shared__ Word tile[kTile];
  const int t = threadIdx.x;
  const int i = blockIdx.x * kTile + t;
  tile[t] = i < count ? words[i] : 0;
  for (int half = kTile / 2; half > 0; half /= 2) {
    if (half >= warpSize) {
      __syncthreads();
    }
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
