#include <cstdio>
#include <synclab/wait.hpp>

__global__ void step(long long cycles) {
  for (const long long begin = clock64(); clock64() - begin < cycles;) {
  }
}

cudaError_t run_steps(cudaStream_t stream) {
  synclab::Waiter waiter;  // Outside the loop, so that it learns.
  for (int i = 0; i < 100; ++i) {
    step<<<1, 1, 0, stream>>>(2'000'000);
    if (cudaError_t error = waiter.wait(stream, {std::chrono::seconds(5)})) return error;
  }
  return cudaGetLastError();
}

int main() {
  const cudaError_t status = run_steps(cudaStreamPerThread);
  std::puts(cudaGetErrorName(status));
  return status == cudaSuccess ? 0 : 1;
}
