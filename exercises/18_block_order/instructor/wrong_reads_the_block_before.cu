// Fails: many_tiles
// A fence waits for no other block.
#include "task.hpp"

// Each thread adds the word 1 to its left, then that 2 to its left, then 4, and so on. That leaves
// the running totals of the block's own tile.
__global__ void total_tiles(const Word* words, int count, Word* totals) {
  __shared__ Word tile[kTile];
  const int t = threadIdx.x;
  const int i = blockIdx.x * kTile + t;
  tile[t] = i < count ? words[i] : 0;
  for (int distance = 1; distance < kTile; distance *= 2) {
    __syncthreads();
    const Word left = t >= distance ? tile[t - distance] : 0;
    __syncthreads();
    tile[t] += left;
  }
  __threadfence();
  // The block before this one has the total of all earlier words.
  const Word earlier = blockIdx.x > 0 ? totals[blockIdx.x * kTile - 1] : 0;
  if (i < count) {
    totals[i] = earlier + tile[t];
  }
}

void queue_running_totals(cudaStream_t stream, const Word* words, int count, Word* totals,
                          [[maybe_unused]] Word* scratch) {
  total_tiles<<<(count + kTile - 1) / kTile, kTile, 0, stream>>>(words, count, totals);
  CUDA_CHECK(cudaGetLastError());
}
