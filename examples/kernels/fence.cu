// Does the block that finishes last see what the others have written?
// It has a fault on purpose: see `synclab lesson kernels`.
#include <cstdio>

__device__ int parts[4];
__device__ int finished = 0;

__global__ void add_parts(int* total) {
  parts[blockIdx.x] = blockIdx.x + 1;
  if (atomicAdd(&finished, 1) == 3) {
    *total = parts[0] + parts[1] + parts[2] + parts[3];
  }
}

int main() {
  int* total = nullptr;
  cudaMalloc(&total, sizeof(int));
  add_parts<<<4, 1>>>(total);
  int result = 0;
  cudaMemcpy(&result, total, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("The total is %d, and should be 10.\n", result);
  cudaFree(total);
}
