// The first block clears the sum to which all blocks add.
// Says: An atomic is atomic only
#include "common.cuh"

__global__ void sum(const int* in, int* total) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifndef FIXED
  if (i == 0) *total = 0;  // RACE
#endif
  __syncthreads();
  atomicAdd(total, in[i]);  // RACE
}

int main() {
  int* total = zeros(1);
  sum<<<4, 64>>>(series(256), total);
  return expect_sum(total, 1, 32896);
}
