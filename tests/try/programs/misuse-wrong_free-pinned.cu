// Memory from cudaMallocHost is given to cudaFree, not to cudaFreeHost.
#include <cstdio>

__global__ void answer(int* out) { *out = 42; }

int main() {
  int *device, *host;
  cudaMalloc(&device, sizeof(int));
  cudaMallocHost(&host, sizeof(int));
  answer<<<1, 1>>>(device);
  cudaMemcpy(host, device, sizeof(int), cudaMemcpyDeviceToHost);
  std::puts(*host == 42 ? "ok" : "bad");
  cudaFree(device);
  cudaFree(host);  // FAULT
}
