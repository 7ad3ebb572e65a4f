// Do the 32 threads of one warp need a barrier?
// It has a fault on purpose: see `synclab lesson kernels`.
#include <cstdio>

__global__ void swap_pairs(int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = tile[threadIdx.x ^ 1];
}

int main() {
  int* out = nullptr;
  cudaMalloc(&out, 32 * sizeof(int));
  swap_pairs<<<1, 32>>>(out);
  int result = 0;
  cudaMemcpy(&result, out, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("The first number is %d, and should be 1.\n", result);
  cudaFree(out);
}
