// One stream makes a number, and another uses it. An event makes the second wait for the first.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect 42. Without the line that waits, expect 0.
#include <unistd.h>

#include <cstdio>

__global__ void produce(int* number, long long cycles) {
  for (const long long begin = clock64(); clock64() - begin < cycles;) {
  }
  *number = 21;
}

__global__ void consume(const int* number, int* result) { *result = 2 * *number; }

int main() {
  alarm(30);  // Never hang.
  if (int driver = 0; cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    std::fprintf(stderr, "CUDA failed: no NVIDIA driver was found.\n");
    return 1;
  }
  int *number = nullptr, *result = nullptr;
  cudaStream_t producer{}, consumer{};
  cudaEvent_t ready{};
  cudaMalloc(&number, sizeof(int));
  cudaMallocHost(&result, sizeof(int));
  cudaStreamCreateWithFlags(&producer, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&consumer, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&ready, cudaEventDisableTiming);
  cudaMemsetAsync(number, 0, sizeof(int), consumer);
  consume<<<1, 1, 0, consumer>>>(number, result);  // Loads the kernel, which would wait later.
  cudaStreamSynchronize(consumer);

  produce<<<1, 1, 0, producer>>>(number, 10'000'000);
  cudaEventRecord(ready, producer);
  cudaStreamWaitEvent(consumer, ready);  // The host goes on. Only the stream waits.
  consume<<<1, 1, 0, consumer>>>(number, result);
  cudaDeviceSynchronize();

  if (const cudaError_t error = cudaGetLastError()) {
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
    return 1;
  }
  std::printf("The consumer got %d.\n", *result);
}
