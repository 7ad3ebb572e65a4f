// The guard says <= where it means <, so one thread writes just past the buffer.
#include <cstdio>

__global__ void count(int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) out[i] = i;  // FAULT
}

int main() {
  const int n = 101;
  int *device, result[n];
  cudaMalloc(&device, sizeof result);
  count<<<2, 64>>>(device, n);
  cudaMemcpy(result, device, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(result[n - 1] == n - 1 ? "ok" : "bad");
  cudaFree(device);
}
