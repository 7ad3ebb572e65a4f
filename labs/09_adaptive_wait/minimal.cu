// A wait that knows when the kernel will end can sleep until just before, and then spin.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect both rounds to take the same time, and the second a few percent of the CPU.
// synclab::Waiter does this safely, for lengths that vary and change.
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <ctime>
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
  busy<<<1, 1>>>(200'000'000);  // Loads the kernel, and lets the GPU's clock settle.
  cudaDeviceSynchronize();

  std::chrono::duration<double, std::milli> expected{0};
  for (const char* name : {"spin", "sleep, then spin"}) {
    busy<<<1, 1>>>(200'000'000);
    const auto wall_begin = std::chrono::steady_clock::now();
    const std::clock_t cpu_begin = std::clock();
    std::this_thread::sleep_for(0.98 * expected);
    cudaDeviceSynchronize();
    const double cpu_ms = 1000.0 * (std::clock() - cpu_begin) / CLOCKS_PER_SEC;
    expected = std::chrono::steady_clock::now() - wall_begin;

    if (const cudaError_t error = cudaGetLastError()) {
      std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
      return 1;
    }
    std::printf("%-17s %8.3f ms, %5.1f%% of a core\n", name, expected.count(),
                100 * cpu_ms / expected.count());
  }
}
