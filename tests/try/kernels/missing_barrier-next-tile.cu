// The next tile replaces one that is still being read. Every value is 1, so no result shows it.
// Says: thread (
#include "common.cuh"

__global__ void multiply(const float* a, float* c, int n) {
  __shared__ float x[8][8], y[8][8];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * 8 + ty, column = blockIdx.x * 8 + tx;
  float sum = 0;
  for (int base = 0; base < n; base += 8) {
    x[ty][tx] = a[row * n + base + tx];       // RACE
    y[ty][tx] = a[(base + ty) * n + column];  // RACE
    __syncthreads();
    for (int k = 0; k < 8; ++k) sum += x[ty][k] * y[k][tx];  // RACE
#ifdef FIXED
    __syncthreads();
#endif
  }
  c[row * n + column] = sum;
}

int main() {
  float* c = unset<float>(256);
  multiply<<<dim3(2, 2), dim3(8, 8)>>>(series<float>(256, 1, 0), c, 16);
  return expect_sum(c, 256, 4096);
}
