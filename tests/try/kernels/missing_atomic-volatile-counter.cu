// volatile stands in for an atomic.
// Says: bytes of device memory
#include "common.cuh"

__global__ void count(int* n) {
#ifdef FIXED
  atomicAdd(n, 1);
#else
  volatile int* shared_by_all = n;
  *shared_by_all = *shared_by_all + 1;  // RACE
#endif
}

int main() {
  int* n = zeros(1);
  count<<<1, 64>>>(n);
  return expect_sum(n, 1, 64);
}
