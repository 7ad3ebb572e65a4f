// A kernel polls a flag that a later kernel, in another stream, sets.
#include <cstdio>
#include <cuda/std/chrono>

__global__ void await(const volatile int* flag, int* seen) {
  using Clock = cuda::std::chrono::system_clock;
  const auto deadline = Clock::now() + cuda::std::chrono::seconds(5);
  int value = 0;
  while (value == 0 && Clock::now() < deadline) value = *flag;
  *seen = value;
}

__global__ void set(volatile int* flag, int value) { *flag = value; }

int main() {
  int *flag, *seen;
  cudaMalloc(&flag, sizeof(int));
  cudaMalloc(&seen, sizeof(int));
  cudaStream_t waiter, setter;
  cudaStreamCreateWithFlags(&waiter, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&setter, cudaStreamNonBlocking);
  // Loading a kernel can wait for those that are running, so both are run once beforehand.
  set<<<1, 1>>>(flag, 1);
  await<<<1, 1>>>(flag, seen);
  set<<<1, 1>>>(flag, 0);
  cudaDeviceSynchronize();

  await<<<1, 1, 0, waiter>>>(flag, seen);
  set<<<1, 1, 0, setter>>>(flag, 7);

  cudaDeviceSynchronize();
  int result = 0;
  cudaMemcpy(&result, seen, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(result == 7 ? "ok" : "bad");
}
