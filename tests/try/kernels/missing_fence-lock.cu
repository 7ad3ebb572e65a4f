// A lock orders nothing without its fences.
// Says: bytes of device memory
#include "common.cuh"

__global__ void add(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
#ifdef FIXED
  __threadfence();
#endif
  *total += 1;  // RACE
#ifdef FIXED
  __threadfence();
#endif
  atomicExch(lock, 0);
}

int main() {
  int* total = zeros(1);
  add<<<8, 32>>>(zeros(1), total);
  return expect_sum(total, 1, 256);
}
