// A device-to-device cudaMemcpy is taken as a wait for a download of 4 million elements.
#include <unistd.h>

#include <cstdio>

int main() {
  const int n = 4000000;
  const size_t bytes = n * sizeof(unsigned);
  unsigned *device, *backup, *host;
  cudaMalloc(&device, bytes);
  cudaMalloc(&backup, bytes);
  cudaMallocHost(&host, bytes);
  cudaMemset(device, 0x11, bytes);
  cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost);  // RACE
  usleep(200000);
  cudaMemcpy(backup, device, bytes, cudaMemcpyDeviceToDevice);
#ifdef FIXED
  cudaDeviceSynchronize();
#endif
  unsigned first = host[0];  // RACE
  cudaDeviceSynchronize();
  bool ok = first == 0x11111111u && host[n - 1] == first;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
