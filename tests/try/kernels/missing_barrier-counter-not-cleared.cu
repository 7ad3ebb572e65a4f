// One thread clears a counter while others add to it.
// Says: the shared variable count
#include "common.cuh"

__global__ void count_odd(const int* in, int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;  // RACE
#ifdef FIXED
  __syncthreads();
#endif
  if (in[threadIdx.x] % 2 == 1) atomicAdd_block(&count, 1);  // RACE
  __syncthreads();
  *out = count;
}

int main() {
  int* out = unset(1);
  count_odd<<<1, 128>>>(series(128), out);
  return expect_sum(out, 1, 64);
}
