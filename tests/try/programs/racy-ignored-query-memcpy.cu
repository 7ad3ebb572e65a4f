// cudaStreamQuery is called as if it were a wait, and its answer is ignored before a memcpy.
#include <unistd.h>

#include <cstdio>
#include <cstring>

// Busy for some tens of milliseconds, so that the one query finds the stream unfinished.
__global__ void slow_fill(int* out) {
  long long start = clock64();
  while (clock64() - start < 80000000) {
  }
  for (int i = 0; i < 100; ++i) out[i] = i;
}

int main() {
  int *device, *pinned, result[100];
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&device, sizeof result);
  cudaMallocHost(&pinned, sizeof result);
  slow_fill<<<1, 1, 0, stream>>>(device);
  cudaMemcpyAsync(pinned, device, sizeof result, cudaMemcpyDeviceToHost, stream);  // RACE
#ifdef FIXED
  while (cudaStreamQuery(stream) == cudaErrorNotReady) usleep(1000);
#else
  cudaStreamQuery(stream);
  usleep(200000);
#endif
  std::memcpy(result, pinned, sizeof result);  // RACE
  bool ok = true;
  for (int i = 0; i < 100; ++i) ok &= result[i] == i;
  cudaDeviceSynchronize();
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
