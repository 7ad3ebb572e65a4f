// A kernel writes 4 million mapped elements, and the host reads the first with only a sleep.
#include <unistd.h>

#include <cstdio>

__global__ void fill(int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i + 1;  // RACE
}

int main() {
  const int n = 4000000;
  int *host, *device;
  cudaHostAlloc(&host, n * sizeof(int), cudaHostAllocMapped);
  cudaHostGetDevicePointer(&device, host, 0);
  fill<<<(n + 255) / 256, 256>>>(device, n);
#ifdef FIXED
  cudaDeviceSynchronize();
#else
  usleep(500000);
#endif
  int first = host[0];  // RACE
  cudaDeviceSynchronize();
  bool ok = first == 1 && host[n - 1] == n;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
