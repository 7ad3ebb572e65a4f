// Managed memory needs no copy, but it still needs a wait. A sleep hides that.
#include <unistd.h>

#include <cstdio>

__global__ void increment(int* data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) data[i] += 1;  // RACE
}

int main() {
  const int n = 1000;
  int* data;
  cudaMallocManaged(&data, n * sizeof(int));
  for (int i = 0; i < n; ++i) data[i] = i;
  increment<<<4, 256>>>(data, n);
#ifdef FIXED
  cudaDeviceSynchronize();
#else
  usleep(100000);
#endif
  bool ok = true;
  for (int i = 0; i < n; ++i) ok &= data[i] == i + 1;  // RACE
  cudaDeviceSynchronize();
  cudaFree(data);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
