// An atomic of the block's scope counts for the whole grid.
// Says: The _block atomics
#include "common.cuh"

__global__ void count(int* counts) {
#ifdef FIXED
  atomicAdd_block(&counts[blockIdx.x], 1);
#else
  atomicAdd_block(&counts[0], 1);  // RACE
#endif
}

int main() {
  int* counts = zeros(4);
  count<<<4, 64>>>(counts);
  return expect_sum(counts, 4, 256);
}
