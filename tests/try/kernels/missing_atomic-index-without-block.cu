// The index leaves out the block, so all blocks write the same elements.
// Says: bytes of device memory
#include "common.cuh"

__global__ void square(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef FIXED
  out[i] = in[i] * in[i];
#else
  out[threadIdx.x] = in[i] * in[i];  // RACE
#endif
}

int main() {
  int* out = zeros(64);
  square<<<2, 32>>>(series(64), out);
  return expect_sum(out, 64, 89440);
}
