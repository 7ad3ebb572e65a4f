// Threads spin on a plain flag that the last thread sets.
// Says: the shared variable ready
#include "common.cuh"

__global__ void wait_for_last(int* out) {
  __shared__ int ready;
  ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) ready = 1;  // RACE
#ifdef FIXED
  __syncthreads();
#endif
  while (threadIdx.x == 0 && ready == 0) continue;  // RACE
  out[threadIdx.x] = 1;
}

int main() {
  int* out = unset(33);
  wait_for_last<<<1, 33>>>(out);
  return expect_sum(out, 33, 33);
}
