// The host waits properly, but then reads through a device pointer in place of a copy.
#include <cstdio>

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  int* device;
  cudaMalloc(&device, 32 * sizeof(int));
  count<<<1, 32>>>(device);
  cudaDeviceSynchronize();
  int total = 0;
  for (int i = 0; i < 32; ++i) total += device[i];  // FAULT
  std::puts(total == 496 ? "ok" : "bad");
  cudaFree(device);
}
