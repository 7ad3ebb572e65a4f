// A query loop takes a whole core, unless it sleeps between queries.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect about 100%, and then a few percent.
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
  for (const int sleep_us : {0, 1000}) {
    busy<<<1, 1>>>(400'000'000);

    const auto wall_begin = std::chrono::steady_clock::now();
    const std::clock_t cpu_begin = std::clock();
    long queries = 1;
    for (; cudaStreamQuery(nullptr) == cudaErrorNotReady; ++queries) {
      std::this_thread::sleep_for(std::chrono::microseconds(sleep_us));
    }
    const double cpu_s = static_cast<double>(std::clock() - cpu_begin) / CLOCKS_PER_SEC;
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - wall_begin;

    if (const cudaError_t error = cudaGetLastError()) {
      std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
      return 1;
    }
    std::printf("sleeps of %4d us: %7ld queries, %5.1f%% of a core\n", sleep_us, queries,
                100 * cpu_s / wall.count());
  }
}
