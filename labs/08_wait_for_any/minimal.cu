// A thread can sleep until the first of several streams is done: let each stream say so.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect the streams in the order 2, 1, 0, and next to no CPU time.
#include <unistd.h>

#include <cstdio>
#include <ctime>

__global__ void busy(long long cycles) {
  for (const long long begin = clock64(); clock64() - begin < cycles;) {
  }
}

int mailbox[2];  // A pipe: streams write their number, and the main thread reads.

void CUDART_CB report(void* number) {
  if (write(mailbox[1], number, sizeof(int)) < 0) std::perror("write");
}

int main() {
  alarm(30);  // Never hang: after a fault, no host function is called.
  if (int driver = 0; cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    std::fprintf(stderr, "CUDA failed: no NVIDIA driver was found.\n");
    return 1;
  }
  if (pipe(mailbox) != 0) return 1;
  int numbers[] = {0, 1, 2};
  for (int& number : numbers) {
    cudaStream_t stream{};
    cudaStreamCreate(&stream);
    busy<<<1, 1, 0, stream>>>((3 - number) * 200'000'000LL);
    cudaLaunchHostFunc(stream, report, &number);
  }
  if (const cudaError_t error = cudaGetLastError()) {
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
    return 1;
  }

  const std::clock_t begin = std::clock();
  for (int left = 3, number = 0; left > 0 && read(mailbox[0], &number, sizeof number) > 0; --left) {
    std::printf("stream %d is done, after %.2f ms of CPU time\n", number,
                1000.0 * (std::clock() - begin) / CLOCKS_PER_SEC);
  }
}
