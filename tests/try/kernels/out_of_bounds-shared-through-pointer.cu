// A function runs off the end of a shared array.
// Says: the shared variable tile
#include "common.cuh"

__device__ void clear(int* values, int count) {
  for (int i = 0; i < count; ++i) values[i] = 1;  // FAULT
}

__global__ void fill(int* out) {
  __shared__ int tile[33];
#ifdef FIXED
  clear(tile, 33);
#else
  clear(tile, 34);
#endif
  *out = tile[32];
}

int main() {
  int* out = unset(1);
  fill<<<1, 1>>>(out);
  return expect_sum(out, 1, 1);
}
