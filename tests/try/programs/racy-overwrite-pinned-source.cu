// The host refills a pinned buffer that an upload may still be reading. A sleep hides it.
#include <unistd.h>

#include <cstdio>

int main() {
  const int n = 256;
  int *staging, *device, result[n];
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMallocHost(&staging, sizeof result);
  cudaMalloc(&device, sizeof result);
  for (int i = 0; i < n; ++i) staging[i] = i;
  cudaMemcpyAsync(device, staging, sizeof result, cudaMemcpyHostToDevice, stream);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(stream);
#else
  usleep(50000);
#endif
  for (int i = 0; i < n; ++i) staging[i] = -1;  // RACE
  cudaStreamSynchronize(stream);
  cudaMemcpy(result, device, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int i = 0; i < n; ++i) ok &= result[i] == i;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
