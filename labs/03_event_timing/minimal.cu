// Two events time whatever lies between them, and that may be the CPU.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect a few milliseconds, and then 50 for the same kernel.
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <thread>

__global__ void busy(long long cycles) {
  for (const long long begin = clock64(); clock64() - begin < cycles;) {
  }
}

int main() {
  alarm(30);  // Never hang.
  if (int driver = 0; cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    std::fprintf(stderr, "CUDA failed: no NVIDIA driver was found.\n");
    return 1;
  }
  cudaEvent_t start{};
  cudaEvent_t stop{};
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  busy<<<1, 1>>>(0);  // The first launch also loads the kernel.

  for (const int cpu_ms : {0, 50}) {
    cudaEventRecord(start);
    busy<<<1, 1>>>(4'000'000);
    std::this_thread::sleep_for(std::chrono::milliseconds(cpu_ms));
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    float read_ms = 0;
    cudaEventElapsedTime(&read_ms, start, stop);

    if (const cudaError_t error = cudaGetLastError()) {
      std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
      return 1;
    }
    std::printf("with %2d ms of CPU time before the second event: %6.2f ms\n", cpu_ms, read_ms);
  }
}
