// A block reverses an array through shared memory.
// Says: the shared variable staged
#include "common.cuh"

__global__ void reverse(int* data) {
  __shared__ int staged[128];
  staged[threadIdx.x] = data[threadIdx.x];  // RACE
#ifdef FIXED
  __syncthreads();
#endif
  data[threadIdx.x] = staged[127 - threadIdx.x];  // RACE
}

int main() {
  int* data = series(128);
  reverse<<<1, 128>>>(data);
  return expect_sum(data, 2, 255);
}
