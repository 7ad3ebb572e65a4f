// The last warp of a reduction goes on with no barrier.
// Says: the shared variable partial
#include "common.cuh"

__global__ void sum(const int* in, int* out) {
  __shared__ int partial[64];
  const int t = threadIdx.x;
  partial[t] = in[t];
  __syncthreads();
  if (t >= 32) return;
  for (int stride = 32; stride > 0; stride /= 2) {
    if (t < stride) partial[t] += partial[t + stride];  // RACE
#ifdef FIXED
    __syncwarp();
#endif
  }
  if (t == 0) *out = partial[0];
}

int main() {
  int* out = unset(1);
  sum<<<1, 64>>>(series(64), out);
  return expect_sum(out, 1, 2080);
}
