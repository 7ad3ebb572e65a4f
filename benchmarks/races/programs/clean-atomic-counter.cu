// Two streams add to one counter with atomics, which need no order.
#include <cstdio>

__global__ void count(int* counter, int step) { atomicAdd(counter, step); }

int main() {
  int* counter;
  cudaMalloc(&counter, sizeof(int));
  cudaMemset(counter, 0, sizeof(int));
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaDeviceSynchronize();

  count<<<8, 128, 0, first>>>(counter, 1);
  count<<<8, 128, 0, second>>>(counter, 2);

  cudaDeviceSynchronize();
  int total = 0;
  cudaMemcpy(&total, counter, sizeof total, cudaMemcpyDeviceToHost);
  std::puts(total == 3 * 8 * 128 ? "ok" : "bad");
}
