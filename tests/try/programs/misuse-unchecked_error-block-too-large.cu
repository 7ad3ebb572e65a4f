// A block of 2,048 threads is refused, and nobody asks cudaGetLastError.
#include <cstdio>

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  const int n = 2048;
  int *device, result[n];
  cudaMalloc(&device, sizeof result);
  cudaMemset(device, 0, sizeof result);
  count<<<1, n>>>(device);  // FAULT
  cudaMemcpy(result, device, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(result[n - 1] == n - 1 ? "ok" : "bad");
  cudaFree(device);
}
