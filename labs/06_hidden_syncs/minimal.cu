// cudaFree waits for a kernel that has nothing to do with the memory. cudaFreeAsync does not.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect the first call to take as long as the kernel, and the second almost no time.
#include <unistd.h>

#include <chrono>
#include <cstdio>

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
  cudaStream_t unrelated{};
  cudaStreamCreateWithFlags(&unrelated, cudaStreamNonBlocking);

  for (const bool async : {false, true}) {
    void* memory = nullptr;
    async ? cudaMallocAsync(&memory, 4096, nullptr) : cudaMalloc(&memory, 4096);
    busy<<<1, 1, 0, unrelated>>>(200'000'000);

    const auto begin = std::chrono::steady_clock::now();
    async ? cudaFreeAsync(memory, nullptr) : cudaFree(memory);
    const std::chrono::duration<double, std::milli> call = std::chrono::steady_clock::now() - begin;
    cudaDeviceSynchronize();

    if (const cudaError_t error = cudaGetLastError()) {
      std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
      return 1;
    }
    std::printf("%-13s returned after %8.3f ms\n", async ? "cudaFreeAsync" : "cudaFree",
                call.count());
  }
}
