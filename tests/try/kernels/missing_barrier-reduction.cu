// A tree reduction in dynamic shared memory.
// Says: the dynamic shared
#include "common.cuh"

__global__ void sum(const int* in, int* out) {
  extern __shared__ int partial[];
  const int t = threadIdx.x;
  partial[t] = in[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (int stride = blockDim.x / 2; stride > 0; stride /= 2) {
    if (t < stride) partial[t] += partial[t + stride];  // RACE
#ifdef FIXED
    __syncthreads();
#endif
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

int main() {
  int* out = unset(2);
  sum<<<2, 256, 256 * sizeof(int)>>>(series(512), out);
  return expect_sum(out, 2, 131328);
}
