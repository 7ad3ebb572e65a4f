// Waiting for an event that was never recorded succeeds at once, and orders nothing.
#include <unistd.h>

#include <cstdio>

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  const size_t bytes = 64 * sizeof(int);
  int *device, *host;
  cudaStream_t compute, download;
  cudaEvent_t computed;
  cudaStreamCreate(&compute);
  cudaStreamCreate(&download);
  cudaEventCreate(&computed);
  cudaMalloc(&device, bytes);
  cudaMallocHost(&host, bytes);
  count<<<1, 64, 0, compute>>>(device);  // RACE
#ifdef FIXED
  cudaEventRecord(computed, compute);
#endif
  usleep(50000);
  cudaStreamWaitEvent(download, computed, 0);
  cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, download);  // RACE
  cudaDeviceSynchronize();
  bool ok = true;
  for (int i = 0; i < 64; ++i) ok &= host[i] == i;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
