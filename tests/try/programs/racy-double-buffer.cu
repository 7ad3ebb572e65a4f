// A double buffer waits until a slot is full, but not until it is free again.
#include <unistd.h>

#include <cstdio>

__global__ void consume(const int* slot, int* sum) { atomicAdd(sum, slot[threadIdx.x]); }

int main() {
  const int chunks = 6, n = 32;
  const size_t bytes = n * sizeof(int);
  int *host, *slot[2], *sum, total = 0;
  cudaStream_t upload, compute;
  cudaEvent_t full[2], used[2];
  cudaStreamCreate(&upload);
  cudaStreamCreate(&compute);
  for (int b = 0; b < 2; ++b) {
    cudaMalloc(&slot[b], bytes);
    cudaEventCreate(&full[b]);
    cudaEventCreate(&used[b]);
  }
  cudaMallocHost(&host, chunks * bytes);
  cudaMalloc(&sum, sizeof total);
  cudaMemset(sum, 0, sizeof total);
  for (int i = 0; i < chunks * n; ++i) host[i] = i;
  for (int c = 0; c < chunks; ++c) {
    int b = c % 2;
#ifdef FIXED
    if (c >= 2) cudaStreamWaitEvent(upload, used[b]);
#endif
    cudaMemcpyAsync(slot[b], host + c * n, bytes, cudaMemcpyHostToDevice, upload);  // RACE
    cudaEventRecord(full[b], upload);
    cudaStreamWaitEvent(compute, full[b]);
    consume<<<1, n, 0, compute>>>(slot[b], sum);  // RACE
    cudaEventRecord(used[b], compute);
    usleep(10000);
  }
  cudaMemcpy(&total, sum, sizeof total, cudaMemcpyDeviceToHost);
  bool ok = total == 191 * 192 / 2;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
