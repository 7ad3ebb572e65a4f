// One thread's fence covers the others' writes only after a barrier.
// Says: bytes of device memory
#include "common.cuh"

__global__ void sum(int* values, int* tickets, int* total) {
  values[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // RACE
#ifdef FIXED
  __syncthreads();
#endif
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicAdd(tickets, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  for (int i = threadIdx.x; i < 256; i += 64) atomicAdd(total, values[i]);  // RACE
}

int main() {
  int* total = zeros(1);
  sum<<<4, 64>>>(unset(256), zeros(1), total);
  return expect_sum(total, 1, 256);
}
