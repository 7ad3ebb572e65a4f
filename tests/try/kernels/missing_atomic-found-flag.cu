// Threads may all store 1, and may not each store their index.
// Says: bytes of device memory
#include "common.cuh"

__global__ void find(const int* in, int* found) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  if (in[i] % 7 == 0) *found = 1;
#else
  if (in[i] % 7 == 0) *found = i;  // RACE
#endif
}

int main() {
  int* found = zeros(1);
  find<<<4, 64>>>(series(256), found);
  return expect_sum(found, 1, 1);
}
