// The host waits for the compute stream, not the download, and then builds a std::vector.
#include <unistd.h>

#include <cstdio>
#include <vector>

__global__ void squares(int* out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
  const int n = 128;
  int *device, *pinned;
  cudaStream_t compute, download;
  cudaEvent_t computed;
  cudaStreamCreate(&compute);
  cudaStreamCreate(&download);
  cudaEventCreate(&computed);
  cudaMalloc(&device, n * sizeof(int));
  cudaMallocHost(&pinned, n * sizeof(int));
  squares<<<1, n, 0, compute>>>(device);
  cudaEventRecord(computed, compute);
  cudaStreamWaitEvent(download, computed);
  cudaMemcpyAsync(pinned, device, n * sizeof(int), cudaMemcpyDeviceToHost, download);  // RACE
  usleep(50000);
#ifdef FIXED
  cudaStreamSynchronize(download);
#else
  cudaStreamSynchronize(compute);
#endif
  std::vector<int> result(pinned, pinned + n);  // RACE
  bool ok = true;
  for (int i = 0; i < n; ++i) ok &= result[i] == i * i;
  cudaDeviceSynchronize();
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
