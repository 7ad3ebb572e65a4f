// Many threads store the same value, and the last thread reads it.
// Says: the shared variable any
#include "common.cuh"

__global__ void any_large(const int* in, int* out) {
  __shared__ bool any;
  any = false;
  __syncthreads();
  if (in[threadIdx.x] < 20) any = true;  // RACE
#ifdef FIXED
  __syncthreads();
#endif
  if (threadIdx.x == 127) *out = any;  // RACE
}

int main() {
  int* out = unset(1);
  any_large<<<2, 128>>>(series(128), out);
  return expect_sum(out, 1, 1);
}
