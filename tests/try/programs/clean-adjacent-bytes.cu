// Two streams and the host write interleaved bytes of mapped memory, and never the same byte.
#include <cstdio>
#include <cstring>

__global__ void every_third(char* text, char letter) { text[3 * threadIdx.x] = letter; }

int main() {
  const int n = 33;
  char *host, *mapped, *device, result[9] = {};
  cudaStream_t a, b;
  cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
  cudaHostAlloc(&host, 3 * n, cudaHostAllocMapped);
  cudaHostGetDevicePointer(&mapped, host, 0);
  cudaMalloc(&device, 8);
  every_third<<<1, n, 0, a>>>(mapped, 'a');
  every_third<<<1, n, 0, b>>>(mapped + 1, 'b');
  for (int i = 0; i < n; ++i) host[3 * i + 2] = 'c';
  cudaMemsetAsync(device, 'x', 3, a);
  cudaMemsetAsync(device + 3, 'y', 5, b);
  cudaStreamSynchronize(a);
  cudaStreamSynchronize(b);
  cudaMemcpy(result, device, 8, cudaMemcpyDefault);
  bool ok = std::strcmp(result, "xxxyyyyy") == 0;
  for (int i = 0; i < 3 * n; ++i) ok &= host[i] == 'a' + i % 3;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
