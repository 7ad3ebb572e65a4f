// The download is queued behind cudaFreeAsync. The pool keeps the bytes, so the values look right.
#include <cstdio>

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  const size_t bytes = 64 * sizeof(int);
  int *device, *host;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMallocHost(&host, bytes);
  cudaMallocAsync(&device, bytes, stream);
  count<<<1, 64, 0, stream>>>(device);
  cudaFreeAsync(device, stream);                                         // FAULT
  cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream);  // FAULT
  cudaStreamSynchronize(stream);
  std::puts(host[63] == 63 ? "ok" : "bad");
}
