// The last block to take a ticket adds up the others' results.
// Says: bytes of device memory
#include "common.cuh"

__global__ void sum(volatile int* partial, unsigned* tickets, int* total) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = blockIdx.x;  // RACE
#ifdef FIXED
    __threadfence();
#endif
    is_last = atomicInc(tickets, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last) atomicAdd(total, partial[threadIdx.x]);  // RACE
  if (is_last && threadIdx.x == 0) *tickets = 0;
}

int main() {
  int* total = zeros(1);
  sum<<<64, 64>>>(unset(64), zeros<unsigned>(1), total);
  return expect_sum(total, 1, 2016);
}
