// A fence of the block's scope does not reach the block that waits, which here is the earlier one.
// Says: bytes of device memory
#include "common.cuh"

__global__ void pass(int* message, volatile int* flag, int* out) {
  if (blockIdx.x == 1) {
    *message = 42;  // RACE
#ifdef FIXED
    __threadfence();
#else
    __threadfence_block();
#endif
    *flag = 1;
  } else {
    while (*flag == 0) continue;
    __threadfence();
    *out = *message;  // RACE
  }
}

int main() {
  int* out = unset(1);
  pass<<<2, 1>>>(zeros(1), zeros(1), out);
  return expect_sum(out, 1, 42);
}
