// A Kogge-Stone scan reads and writes in one step.
// Says: the shared variable sums
#include "common.cuh"

__global__ void scan(int* data) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  sums[t] = data[t];
  for (int stride = 1; stride < 128; stride *= 2) {
    __syncthreads();
    const int before = t >= stride ? sums[t - stride] : 0;  // RACE
#ifdef FIXED
    __syncthreads();
#endif
    sums[t] += before;  // RACE
  }
  data[t] = sums[t];
}

int main() {
  int* data = series(128, 1, 0);
  scan<<<1, 128>>>(data);
  return expect_sum(data, 128, 8256);
}
