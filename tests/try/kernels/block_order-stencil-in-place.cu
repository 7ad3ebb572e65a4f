// A barrier does not hold the next block, whose first element this one reads.
// Says: bytes of device memory
#include "common.cuh"

__global__ void smooth(const int* in, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int value = in[i] + in[(i + 1) % n];  // RACE
  __syncthreads();
  out[i] = value;  // RACE
}

int main() {
  int* in = series(256);
#ifdef FIXED
  int* out = unset(256);
#else
  int* out = in;
#endif
  smooth<<<4, 64>>>(in, out, 256);
  return expect_sum(out, 256, 65792);
}
