// Loops on cudaEventQuery and cudaStreamQuery are the only waits, here for registered memory.
#include <cstdio>
#include <thread>

alignas(4096) static int host[1024];

__global__ void slow_put(int* out, int value) {
  long long start = clock64();
  while (clock64() - start < 2000000) {
  }
  *out = value;
}

int main() {
  int* device;
  cudaStream_t stream;
  cudaEvent_t start, first;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreate(&start);
  cudaEventCreate(&first);
  cudaMalloc(&device, sizeof(int));
  cudaHostRegister(host, sizeof host, cudaHostRegisterDefault);
  cudaEventRecord(start, stream);
  slow_put<<<1, 1, 0, stream>>>(device, 11);
  cudaMemcpyAsync(&host[0], device, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaEventRecord(first, stream);
  slow_put<<<1, 1, 0, stream>>>(device, 22);
  cudaMemcpyAsync(&host[1], device, sizeof(int), cudaMemcpyDeviceToHost, stream);
  while (cudaEventQuery(first) == cudaErrorNotReady) {
  }
  bool ok = host[0] == 11;
  float ms = -1;
  ok &= cudaEventElapsedTime(&ms, start, first) == cudaSuccess && ms >= 0;
  while (cudaStreamQuery(stream) == cudaErrorNotReady) std::this_thread::yield();
  ok &= host[1] == 22;
  cudaHostUnregister(host);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
