// One event serves two producers. The second record replaces the first, so one is not waited for.
#include <unistd.h>

#include <cstdio>

__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }
__global__ void add(const int* a, const int* b, int* c) {
  c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

int main() {
  int *a, *b, *c, result[32];
  cudaStream_t first, second, consumer;
  cudaEvent_t ready;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaStreamCreate(&consumer);
  cudaEventCreateWithFlags(&ready, cudaEventDisableTiming);
  cudaMalloc(&a, sizeof result);
  cudaMalloc(&b, sizeof result);
  cudaMalloc(&c, sizeof result);
  fill<<<1, 32, 0, first>>>(a, 3);  // RACE
  cudaEventRecord(ready, first);
#ifdef FIXED
  cudaStreamWaitEvent(consumer, ready);
#endif
  fill<<<1, 32, 0, second>>>(b, 4);
  cudaEventRecord(ready, second);
  cudaStreamWaitEvent(consumer, ready);
  usleep(50000);
  add<<<1, 32, 0, consumer>>>(a, b, c);  // RACE
  cudaMemcpy(result, c, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int value : result) ok &= value == 7;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
