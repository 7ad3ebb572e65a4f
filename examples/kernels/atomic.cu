// If 1,024 threads each add 1, what is the total?
// It has a fault on purpose: see `synclab lesson kernels`.
#include <cstdio>

__global__ void count_threads(int* total) {
  // Every thread comes here.
  *total += 1;
}

int main() {
  int* total = nullptr;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  count_threads<<<4, 256>>>(total);
  int result = 0;
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("The total is %d, and should be 1024.\n", result);
  cudaFree(total);
}
