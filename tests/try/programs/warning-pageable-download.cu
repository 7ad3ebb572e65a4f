// cudaMemcpyAsync to pageable memory is seen to block, and the host reads with no other wait.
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
  cudaMemcpyAsync(host.data(), device, bytes, cudaMemcpyDeviceToHost, stream);  // WARNING
  bool ok = host[63] == 63;                                                     // WARNING
  cudaStreamSynchronize(stream);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
