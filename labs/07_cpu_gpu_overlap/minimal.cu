// A thread that only waits for the GPU takes half of the core from a thread that computes.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect the worker to get about half as much done under Spin as under BlockingSync.
#include <sched.h>
#include <unistd.h>

#include <atomic>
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
  busy<<<1, 1>>>(0);  // Starts CUDA and its threads, before this one is confined to a core.
  cpu_set_t one_core{};
  CPU_SET(sched_getcpu(), &one_core);
  sched_setaffinity(0, sizeof one_core, &one_core);  // New threads inherit it.

  for (const unsigned mode : {cudaDeviceScheduleSpin, cudaDeviceScheduleBlockingSync}) {
    cudaSetDeviceFlags(mode);
    std::atomic<bool> stop = false;
    std::atomic<long> steps = 0;
    std::thread worker([&] {
      while (!stop) ++steps;
    });
    busy<<<1, 1>>>(400'000'000);
    cudaDeviceSynchronize();
    stop = true;
    worker.join();

    if (const cudaError_t error = cudaGetLastError()) {
      std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
      return 1;
    }
    std::printf("%-12s the worker made %6.1f million steps\n",
                mode == cudaDeviceScheduleSpin ? "Spin" : "BlockingSync", steps / 1e6);
  }
}
