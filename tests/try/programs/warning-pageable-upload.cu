// cudaMemcpyAsync is seen to stage a pageable source, and the host overwrites it at once.
#include <cstdio>

int main() {
  int source[64], result[64], *device;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&device, sizeof source);
  for (int i = 0; i < 64; ++i) source[i] = i;
  cudaMemcpyAsync(device, source, sizeof source, cudaMemcpyHostToDevice, stream);  // WARNING
  for (int i = 0; i < 64; ++i) source[i] = -i;                                     // WARNING
  cudaStreamSynchronize(stream);
  cudaMemcpy(result, device, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int i = 0; i < 64; ++i) ok &= result[i] == i && source[i] == -i;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
