// A shuffle's mask names lanes that wait at the block's barrier.
// Says: mask
#include "common.cuh"

__global__ void spread(int* out) {
  int value = threadIdx.x + 1;
#ifdef FIXED
  const unsigned mask = __ballot_sync(~0U, threadIdx.x < 16);
#else
  const unsigned mask = ~0U;
#endif
  if (threadIdx.x < 16) value = __shfl_sync(mask, value, 0);  // FAULT
  __syncthreads();                                            // FAULT
  out[threadIdx.x] = value;
}

int main() {
  int* out = unset(32);
  spread<<<1, 32>>>(out);
  return expect_sum(out, 32, 408);
}
