// The event is recorded before the download, so waiting for it covers only the kernel.
#include <unistd.h>

#include <cstdio>

__global__ void answer(int* out) { *out = 42; }

int main() {
  int *device, *host;
  cudaStream_t stream;
  cudaEvent_t done;
  cudaStreamCreate(&stream);
  cudaEventCreate(&done);
  cudaMalloc(&device, sizeof(int));
  cudaMallocHost(&host, sizeof(int));
  answer<<<1, 1, 0, stream>>>(device);
#ifndef FIXED
  cudaEventRecord(done, stream);
#endif
  cudaMemcpyAsync(host, device, sizeof(int), cudaMemcpyDeviceToHost, stream);  // RACE
#ifdef FIXED
  cudaEventRecord(done, stream);
#endif
  usleep(50000);
  cudaEventSynchronize(done);
  bool ok = *host == 42;  // RACE
  cudaDeviceSynchronize();
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
