// The host refills 4 million pinned elements while an upload of the first may still be queued.
#include <unistd.h>

#include <cstdio>

int main() {
  const int n = 4000000;
  int *host, *header, result = 0;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMallocHost(&host, n * sizeof(int));
  cudaMalloc(&header, sizeof(int));
  host[0] = 77;
  cudaMemcpyAsync(header, host, sizeof(int), cudaMemcpyHostToDevice, stream);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(stream);
#else
  usleep(50000);
#endif
  for (int i = 0; i < n; ++i) host[i] = i;  // RACE
  cudaMemcpy(&result, header, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = result == 77 && host[n - 1] == n - 1;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
