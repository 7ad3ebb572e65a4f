// A shuffle is no barrier for writes. It does wait for the reads that feed it.
// Says: the shared variable values
#include "common.cuh"

__global__ void total(int* out) {
  __shared__ int values[32];
  const int t = threadIdx.x;
  values[t] = t;  // RACE
#ifdef FIXED
  __syncwarp();
#endif
  int sum = __shfl_sync(~0U, 0, 0) + values[31 - t];  // RACE
  for (int delta = 16; delta > 0; delta /= 2) sum += __shfl_xor_sync(~0U, sum, delta);
  values[t] = sum;
  out[t] = values[t];
}

int main() {
  int* out = unset(32);
  total<<<1, 32>>>(out);
  return expect_sum(out, 32, 32 * 496);
}
