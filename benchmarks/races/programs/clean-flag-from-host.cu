// A kernel polls a flag in mapped pinned memory, which the host sets after the launch.
#include <cstdio>
#include <cuda/std/chrono>

__global__ void await(const volatile int* flag, int* seen) {
  using Clock = cuda::std::chrono::system_clock;
  const auto deadline = Clock::now() + cuda::std::chrono::seconds(5);
  int value = 0;
  while (value == 0 && Clock::now() < deadline) value = *flag;
  *seen = value;
}

int main() {
  int *mapped, *seen;
  cudaHostAlloc(&mapped, sizeof(int), cudaHostAllocMapped);
  cudaMalloc(&seen, sizeof(int));
  volatile int* flag = mapped;
  *flag = 0;

  await<<<1, 1>>>(flag, seen);
  *flag = 7;

  int result = 0;
  cudaMemcpy(&result, seen, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(result == 7 ? "ok" : "bad");
}
