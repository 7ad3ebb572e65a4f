// Some threads go round a loop once more than the others.
// Says: thread 36 of block 0
#include "common.cuh"

__global__ void count(int* out, int n) {
  int sum = 0;
#ifdef FIXED
  for (int base = 0; base < n; base += blockDim.x) {
    sum += base + threadIdx.x < n;
#else
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    sum += 1;
#endif
    __syncthreads();  // FAULT
  }
  out[threadIdx.x] = sum + __syncthreads_count(0);  // FAULT
}

int main() {
  int* out = unset(64);
  count<<<1, 64>>>(out, 100);
  return expect_sum(out, 64, 100);
}
