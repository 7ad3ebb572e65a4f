// What does new memory hold?
// It has a fault on purpose: see `synclab lesson kernels`.
#include <cstdio>

__global__ void count_threads(int* total) { atomicAdd(total, 1); }

int main() {
  int* total = nullptr;
  cudaMalloc(&total, sizeof(int));
  count_threads<<<4, 256>>>(total);
  int result = 0;
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("The total is %d, and should be 1024.\n", result);
  cudaFree(total);
}
