// cudaMemcpyAsync into malloc memory is not asynchronous.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect the first call to take as long as the kernel, and the second almost no time.
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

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
  const size_t bytes = 4096;
  void* device = nullptr;
  void* pageable = std::malloc(bytes);
  void* pinned = nullptr;
  cudaStream_t stream{};
  cudaMalloc(&device, bytes);
  cudaMallocHost(&pinned, bytes);
  cudaStreamCreate(&stream);

  for (void* host : {pageable, pinned}) {
    busy<<<1, 1, 0, stream>>>(200'000'000);
    const auto begin = std::chrono::steady_clock::now();
    cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream);
    const std::chrono::duration<double, std::milli> call = std::chrono::steady_clock::now() - begin;
    cudaStreamSynchronize(stream);

    if (const cudaError_t error = cudaGetLastError()) {
      std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
      return 1;
    }
    std::printf("%-8s cudaMemcpyAsync returned after %8.3f ms\n",
                host == pinned ? "pinned" : "pageable", call.count());
  }
}
