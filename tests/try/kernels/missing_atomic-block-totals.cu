// One thread of each block adds to a __device__ variable.
// Says: total
#include "common.cuh"

__device__ int total;

__global__ void add() {
  if (threadIdx.x != 0) return;
#ifdef FIXED
  atomicAdd(&total, blockIdx.x + 1);
#else
  total += blockIdx.x + 1;  // RACE
#endif
}

int main() {
  add<<<8, 32>>>();
  int found = 0;
  cudaMemcpyFromSymbol(&found, total, sizeof found);
  return expect(found, 36);
}
