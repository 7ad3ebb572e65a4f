// cudaMemcpyAsync to pageable memory blocks on an H100, but not on a GH200.
#include <cstdio>
#include <vector>

__global__ void count(int* out) { out[threadIdx.x] = threadIdx.x; }

int main() {
  const size_t bytes = 64 * sizeof(int);
  std::vector<int> host(64);
  int* device;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&device, bytes);
  count<<<1, 64, 0, stream>>>(device);
  cudaMemcpyAsync(host.data(), device, bytes, cudaMemcpyDeviceToHost, stream);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(stream);
#endif
  bool ok = host[63] == 63;  // RACE
  cudaStreamSynchronize(stream);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
