// A block passes values through global memory, and its spare threads return early.
// Says: bytes of device memory
#include "common.cuh"

__global__ void rotate(int* scratch, int* out, int n) {
  const int t = threadIdx.x;
  if (t >= n) return;
  scratch[t] = t;  // RACE
#ifdef FIXED
  __syncthreads();
#endif
  out[t] = scratch[(t + 1) % n];  // RACE
}

int main() {
  int* out = unset(100);
  rotate<<<1, 128>>>(unset(100), out, 100);
  return expect_sum(out, 100, 4950);
}
