// Fails: one_tile, many_tiles
// A thread may change its word before its neighbour has read it.
#include "task.hpp"

// Each thread adds the word 1 to its left, then that 2 to its left, then 4, and so on. That leaves
// the running totals of the block's own tile.
__global__ void total_tiles(const Word* words, int count, Word* totals, Word* tile_sums) {
  __shared__ Word tile[kTile];
  const int t = threadIdx.x;
  const int i = blockIdx.x * kTile + t;
  tile[t] = i < count ? words[i] : 0;
  for (int distance = 1; distance < kTile; distance *= 2) {
    __syncthreads();
    if (t >= distance) {
      tile[t] += tile[t - distance];
    }
  }
  if (i < count) {
    totals[i] = tile[t];
  }
  if (t == kTile - 1) {
    tile_sums[blockIdx.x] = tile[t];
  }
}

// `tile_totals` holds the running totals of the tiles' sums.
__global__ void add_earlier_tiles(const Word* tile_totals, int count, Word* totals) {
  const int i = blockIdx.x * kTile + threadIdx.x;
  if (blockIdx.x > 0 && i < count) {
    totals[i] += tile_totals[blockIdx.x - 1];
  }
}

// A launch begins when the one before it in the stream has ended, and so orders all blocks.
void queue_running_totals(cudaStream_t stream, const Word* words, int count, Word* totals,
                          Word* scratch) {
  const int tiles = (count + kTile - 1) / kTile;
  total_tiles<<<tiles, kTile, 0, stream>>>(words, count, totals, scratch);
  total_tiles<<<1, kTile, 0, stream>>>(scratch, tiles, scratch, scratch + kTile);
  add_earlier_tiles<<<tiles, kTile, 0, stream>>>(scratch, count, totals);
  CUDA_CHECK(cudaGetLastError());
}
