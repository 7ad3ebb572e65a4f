// Eight GPU threads each square a number. The host launches them, waits, and reads the result.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect 0 1 4 9 16 25 36 49.
#include <unistd.h>

#include <cstdio>

__global__ void square(int* results) { results[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
  alarm(30);  // Never hang.
  if (int driver = 0; cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    std::fprintf(stderr, "CUDA failed: no NVIDIA driver was found.\n");
    return 1;
  }
  int* results = nullptr;
  cudaMallocHost(&results, 8 * sizeof(int));  // Memory that both the host and the GPU can reach.

  square<<<1, 8>>>(results);  // One block of eight threads. This returns at once.
  cudaDeviceSynchronize();    // This returns when the GPU has finished.

  if (const cudaError_t error = cudaGetLastError()) {
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
    return 1;
  }
  for (int i = 0; i < 8; ++i) std::printf("%d ", results[i]);
  std::printf("\n");
}
