// The reduction that was written for warps that ran in step.
// Says: the shared variable partial
#include "common.cuh"

__global__ void sum(const int* in, int* out) {
  __shared__ volatile int partial[64];
  const int t = threadIdx.x;
  partial[t] = in[t];
  __syncthreads();
  for (int stride = 32; t < 32 && stride > 0; stride /= 2) {
#ifdef FIXED
    const int other = partial[t + stride];
    __syncwarp();
    partial[t] = partial[t] + other;
    __syncwarp();
#else
    partial[t] = partial[t] + partial[t + stride];  // RACE
#endif
  }
  if (t == 0) *out = partial[0];
}

int main() {
  int* out = unset(1);
  sum<<<1, 64>>>(series(64), out);
  return expect_sum(out, 1, 2080);
}
