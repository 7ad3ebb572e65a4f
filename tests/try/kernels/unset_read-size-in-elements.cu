// A memset is given the number of elements.
// Says: byte 64 of the buffer
#include "common.cuh"

__global__ void increment(int* counts) { counts[threadIdx.x] += 1; }  // FAULT

int main() {
  int* counts = unset(64);
#ifdef FIXED
  cudaMemset(counts, 0, 64 * sizeof(int));
#else
  cudaMemset(counts, 0, 64);
#endif
  increment<<<1, 64>>>(counts);
  return expect_sum(counts, 64, 64);
}
