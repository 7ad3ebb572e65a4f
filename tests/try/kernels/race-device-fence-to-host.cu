// A fence of the device's scope does not reach the host.
// Says: bytes of pinned memory
#include "common.cuh"

__global__ void produce(int* value, volatile int* flag) {
  *value = 42;  // RACE
#ifdef FIXED
  __threadfence_system();
#else
  __threadfence();
#endif
  *flag = 1;
}

int main() {
  int* value;
  cudaMallocHost(&value, 2 * sizeof(int));
  volatile int* flag = value + 1;
  *flag = 0;
  produce<<<1, 1>>>(value, flag);
  while (*flag == 0) continue;
  const int found = *value;  // RACE
  cudaDeviceSynchronize();
  return expect(found, 42);
}
