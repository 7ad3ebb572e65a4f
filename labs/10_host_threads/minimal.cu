// One thread's pinned allocations stall another thread's launches. Its spinning wait does not.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect the last line to be far above the other two.
#ifdef SYNCLAB_GPULESS
#error "Its point is a speed, so it needs a GPU."
#endif

#include <unistd.h>

#include <atomic>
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
  cudaStream_t mine{}, theirs{};
  cudaStreamCreateWithFlags(&mine, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&theirs, cudaStreamNonBlocking);
  busy<<<1, 1, 0, mine>>>(0);  // Loads the kernel.

  const char* names[] = {"sleeps", "spins in a wait", "allocates pinned memory"};
  for (int way = 0; way < 3; ++way) {
    std::atomic<bool> over{false};
    std::thread neighbour([&] {
      for (void* memory = nullptr; !over; usleep(50)) {
        if (way == 1) busy<<<1, 1, 0, theirs>>>(2'000'000);
        if (way == 1) cudaStreamSynchronize(theirs);
        if (way == 2 && cudaMallocHost(&memory, 4 << 20) == cudaSuccess) cudaFreeHost(memory);
      }
    });
    std::chrono::duration<double, std::micro> all{};
    for (int i = 0; i < 100; ++i) {
      usleep(100);
      const auto begin = std::chrono::steady_clock::now();
      busy<<<1, 1, 0, mine>>>(0);
      all += std::chrono::steady_clock::now() - begin;
    }
    over = true;
    neighbour.join();

    if (const cudaError_t error = cudaGetLastError()) {
      std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
      return 1;
    }
    std::printf("%7.1f us a launch, while another thread %s\n", all.count() / 100, names[way]);
  }
}
