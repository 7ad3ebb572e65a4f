// One stream writes 4 million elements, and another reads the first with no cudaStreamWaitEvent.
#include <unistd.h>

#include <cstdio>

__global__ void fill(int* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = n - i;
}
__global__ void peek(const int* in, int* first) { *first = in[0]; }

int main() {
  const int n = 4000000;
  int *data, *first, result = 0;
  cudaStream_t producer, consumer;
  cudaEvent_t filled;
  cudaStreamCreate(&producer);
  cudaStreamCreate(&consumer);
  cudaEventCreate(&filled);
  cudaMalloc(&data, n * sizeof(int));
  cudaMalloc(&first, sizeof(int));
  fill<<<64, 256, 0, producer>>>(data, n);  // RACE
  cudaEventRecord(filled, producer);
#ifdef FIXED
  cudaStreamWaitEvent(consumer, filled);
#else
  usleep(500000);
#endif
  peek<<<1, 1, 0, consumer>>>(data, first);  // RACE
  cudaMemcpy(&result, first, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(result == n ? "ok" : "bad");
  return result != n;
}
