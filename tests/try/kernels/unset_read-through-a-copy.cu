// A half-filled buffer may be copied, and its other half may not be read.
// Says: byte 128 of the buffer
#include "common.cuh"

__global__ void fill(int* data) { data[threadIdx.x] = 1; }
__global__ void twice(int* data) { data[threadIdx.x] *= 2; }  // FAULT

int main() {
  int *half_filled = unset(64), *copy = zeros(64);
  fill<<<1, 32>>>(half_filled);
  cudaMemcpy(copy, half_filled, 64 * sizeof(int), cudaMemcpyDeviceToDevice);
#ifdef FIXED
  twice<<<1, 32>>>(copy);
#else
  twice<<<1, 64>>>(copy);
#endif
  return expect_sum(copy, 32, 64);
}
