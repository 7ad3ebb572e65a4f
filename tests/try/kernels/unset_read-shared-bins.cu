// A block's bins are never cleared.
// Says: the shared variable bins
#include "common.cuh"

__global__ void histogram(const int* in, int* out) {
  __shared__ int bins[8];
#ifdef FIXED
  if (threadIdx.x < 8) bins[threadIdx.x] = 0;
#endif
  __syncthreads();
  atomicAdd(&bins[in[threadIdx.x] % 8], 1);  // FAULT
  __syncthreads();
  if (threadIdx.x < 8) out[threadIdx.x] = bins[threadIdx.x];
}

int main() {
  int* out = unset(8);
  histogram<<<1, 64>>>(series(64), out);
  return expect_sum(out, 8, 64);
}
