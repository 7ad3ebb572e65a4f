// One warp passes a value to another through a flag in shared memory.
// Says: the shared variable message
#include "common.cuh"

__global__ void pass(int* out) {
  __shared__ int message;
  __shared__ volatile int flag;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    message = 42;  // RACE
#ifdef FIXED
    __threadfence_block();
#endif
    flag = 1;
  } else if (threadIdx.x == 0) {
    while (flag == 0) continue;
    __threadfence_block();
    *out = message;  // RACE
  }
}

int main() {
  int* out = unset(1);
  pass<<<1, 64>>>(out);
  return expect_sum(out, 1, 42);
}
