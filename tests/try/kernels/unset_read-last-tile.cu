// The last block's tile is partly empty, and holds what an earlier block left.
// Says: of block 1
#include "common.cuh"

__global__ void sum(const int* in, int* total, int n) {
  __shared__ int tile[64];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  tile[threadIdx.x] = i < n ? in[i] : 0;
#else
  if (i < n) tile[threadIdx.x] = in[i];
#endif
  __syncthreads();
  atomicAdd(total, tile[63 - threadIdx.x]);  // FAULT
}

int main() {
  int* total = zeros(1);
  sum<<<2, 64>>>(series(100), total, 100);
  return expect_sum(total, 1, 5050);
}
