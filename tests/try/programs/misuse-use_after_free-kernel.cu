// A scratch buffer is freed after the first pass, and the second pass still uses it.
#include <cstdio>

__global__ void fill(int* data, int value) { data[threadIdx.x] = value; }

int main() {
  int* scratch;
  cudaMalloc(&scratch, 64 * sizeof(int));
  fill<<<1, 64>>>(scratch, 1);
  cudaDeviceSynchronize();
  cudaFree(scratch);            // FAULT
  fill<<<1, 64>>>(scratch, 2);  // FAULT
  cudaError_t status = cudaDeviceSynchronize();
  std::puts(status == cudaSuccess ? "ok" : "bad");
}
