// cudaFree of an unrelated buffer is the only wait for a download: seen, but not promised.
#include <cstdio>

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  const size_t bytes = 64 * sizeof(int);
  int *device, *unrelated, *host;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&device, bytes);
  cudaMalloc(&unrelated, bytes);
  cudaMallocHost(&host, bytes);
  count<<<1, 64, 0, stream>>>(device);
  cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream);  // WARNING
  cudaFree(unrelated);
  bool ok = host[63] == 63;  // WARNING
  cudaStreamSynchronize(stream);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
