// Fails: teamwork
// There is no race, because one thread of each block does all the adding.
#include "task.hpp"

__global__ void sum_tiles(const Word* words, int count, Word* sums) {
  __shared__ Word tile[kTile];
  const int t = threadIdx.x;
  const int i = blockIdx.x * kTile + t;
  tile[t] = i < count ? words[i] : 0;
  __syncthreads();
  if (t == 0) {
    Word sum = 0;
    for (const Word word : tile) {
      sum += word;
    }
    sums[blockIdx.x] = sum;
  }
}

void queue_tile_sums(cudaStream_t stream, const Word* words, int count, Word* sums) {
  sum_tiles<<<(count + kTile - 1) / kTile, kTile, 0, stream>>>(words, count, sums);
  CUDA_CHECK(cudaGetLastError());
}
