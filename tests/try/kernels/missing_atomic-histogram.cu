// A histogram in global memory.
// Says: bytes of device memory
#include "common.cuh"

__global__ void histogram(const int* in, int* bins) {
  const int bin = in[blockIdx.x * blockDim.x + threadIdx.x] % 16;
#ifdef FIXED
  atomicAdd(&bins[bin], 1);
#else
  ++bins[bin];  // RACE
#endif
}

int main() {
  int* bins = zeros(16);
  histogram<<<4, 64>>>(series(256), bins);
  return expect_sum(bins, 16, 256);
}
