// volatile stands in for a barrier.
// Says: the shared variable values
#include "common.cuh"

__global__ void swap_halves(int* out) {
  __shared__ volatile int values[128];
  values[threadIdx.x] = threadIdx.x;  // RACE
#ifdef FIXED
  __syncthreads();
#endif
  out[threadIdx.x] = values[threadIdx.x ^ 64];  // RACE
}

int main() {
  int* out = unset(128);
  swap_halves<<<1, 128>>>(out);
  return expect_sum(out, 1, 64);
}
