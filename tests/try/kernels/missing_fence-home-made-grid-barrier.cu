// Blocks wait for each other at a counter. In the right one all threads fence, and then one
// counts.
// Says: bytes of device memory
#include "common.cuh"

__global__ void rotate(int* values, int* arrived, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = i;  // RACE
#ifdef FIXED
  __threadfence();
#endif
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) continue;
    __threadfence();
  }
  __syncthreads();
  out[i] = values[(i + 64) % 256];  // RACE
}

int main() {
  int* out = unset(256);
  rotate<<<4, 64>>>(zeros(256), zeros(1), out);
  return expect_sum(out, 256, 32640);
}
