// cudaMemset of device memory has no Async in its name, but the host does not wait for it.
#include <unistd.h>

#include <cstdio>

__global__ void tally(int* bins) { atomicAdd(&bins[threadIdx.x % 4], 1); }

int main() {
  const size_t bytes = 4 * sizeof(int);
  int *bins, *host;
  cudaMalloc(&bins, bytes);
  cudaMallocHost(&host, bytes);
  cudaMemset(bins, 0, bytes);
  tally<<<1, 100>>>(bins);
  cudaMemcpyAsync(host, bins, bytes, cudaMemcpyDeviceToHost);  // RACE
  usleep(50000);
  cudaMemset(bins, 0, bytes);
#ifdef FIXED
  cudaStreamSynchronize(0);
#endif
  bool ok = true;
  for (int i = 0; i < 4; ++i) ok &= host[i] == 25;  // RACE
  cudaDeviceSynchronize();
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
