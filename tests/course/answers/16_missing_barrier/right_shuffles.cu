// Each warp adds by shuffles, and the warps' sums meet by an atomic.
#include "task.hpp"

__global__ void sum_tiles(const Word* words, int count, Word* sums) {
  const int i = blockIdx.x * kTile + threadIdx.x;
  Word sum = i < count ? words[i] : 0;
  for (int half = warpSize / 2; half > 0; half /= 2) {
    sum += __shfl_down_sync(~0U, sum, half);
  }
  if (threadIdx.x % warpSize == 0) {
    atomicAdd(&sums[blockIdx.x], sum);
  }
}

void queue_tile_sums(cudaStream_t stream, const Word* words, int count, Word* sums) {
  const int tiles = (count + kTile - 1) / kTile;
  CUDA_CHECK(cudaMemsetAsync(sums, 0, tiles * sizeof(Word), stream));
  sum_tiles<<<tiles, kTile, 0, stream>>>(words, count, sums);
  CUDA_CHECK(cudaGetLastError());
}
