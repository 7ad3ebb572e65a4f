// A block's bins are read while other threads still count.
// Says: the shared variable bins
#include "common.cuh"

__global__ void histogram(const int* in, int* out) {
  __shared__ int bins[8];
  const int t = threadIdx.x;
  if (t < 8) bins[t] = 0;
  __syncthreads();
  atomicAdd(&bins[in[blockIdx.x * blockDim.x + t] % 8], 1);  // RACE
#ifdef FIXED
  __syncthreads();
#endif
  if (t < 8) atomicAdd(&out[t], bins[t]);  // RACE
}

int main() {
  int* out = zeros(8);
  histogram<<<4, 128>>>(series(512), out);
  return expect_sum(out, 1, 64);
}
