// One thread's fence does not tell the host of the other threads' writes.
// Says: flag covers only
#include "common.cuh"

__global__ void produce(int* values, volatile int* flag) {
  values[threadIdx.x] = 1;  // RACE
#ifdef FIXED
  __syncthreads();
#endif
  if (threadIdx.x == 63) {
    __threadfence_system();
    *flag = 1;
  }
}

int main() {
  int* values;
  cudaMallocHost(&values, 65 * sizeof(int));
  volatile int* flag = values + 64;
  *flag = 0;
  produce<<<1, 64>>>(values, flag);
  while (*flag == 0) continue;
  int sum = 0;
  for (int i = 0; i < 64; ++i) sum += values[i];  // RACE
  cudaDeviceSynchronize();
  return expect(sum, 64);
}
