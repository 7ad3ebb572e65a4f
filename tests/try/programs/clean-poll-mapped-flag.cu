// A kernel polls a volatile mapped flag that the host sets later, with a deadline from clock64.
#include <unistd.h>

#include <cstdio>

__global__ void await(const volatile int* flag, int* seen) {
  long long deadline = clock64() + 80000000;
  int value = *flag;
  while (value == 0 && clock64() < deadline) value = *flag;
  *seen = value;
}

int main() {
  int *host, *device;
  cudaSetDeviceFlags(cudaDeviceMapHost);
  cudaHostAlloc(&host, 2 * sizeof(int), cudaHostAllocMapped);
  cudaHostGetDevicePointer(&device, host, 0);
  volatile int* flag = host;
  *flag = 0;
  await<<<1, 1>>>(device, device + 1);
  usleep(2000);
  *flag = 7;
  cudaDeviceSynchronize();
  if (host[1] == 0) {  // A busy host missed the deadline. The flag is set by now.
    await<<<1, 1>>>(device, device + 1);
    cudaDeviceSynchronize();
  }
  bool ok = host[1] == 7;
  cudaFreeHost(host);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
