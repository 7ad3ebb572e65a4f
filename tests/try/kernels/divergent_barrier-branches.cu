// Each branch has its own barrier.
// Says: thread 32 of block 0
#include "common.cuh"

__global__ void exchange(int* out) {
  __shared__ int values[64];
  if (threadIdx.x < 32) {
    values[threadIdx.x] = 1;
#ifndef FIXED
    __syncthreads();  // FAULT
#endif
  } else {
    values[threadIdx.x] = 2;
#ifndef FIXED
    __syncthreads();  // FAULT
#endif
  }
#ifdef FIXED
  __syncthreads();
#endif
  out[threadIdx.x] = values[63 - threadIdx.x];
}

int main() {
  int* out = unset(64);
  exchange<<<1, 64>>>(out);
  return expect_sum(out, 64, 96);
}
