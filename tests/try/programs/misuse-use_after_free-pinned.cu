// The clean-up comes before the check, which reads pinned memory that has been freed.
#include <cstdio>

__global__ void answer(int* out) { *out = 42; }

int main() {
  int *device, *host;
  cudaMalloc(&device, sizeof(int));
  cudaMallocHost(&host, sizeof(int));
  answer<<<1, 1>>>(device);
  cudaMemcpy(host, device, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(device);
  cudaFreeHost(host);                     // FAULT
  std::puts(*host == 42 ? "ok" : "bad");  // FAULT
}
