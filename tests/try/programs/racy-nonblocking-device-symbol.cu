// A read of a __device__ symbol in the default stream does not wait for a non-blocking stream.
#include <unistd.h>

#include <cstdio>

__device__ int total;

__global__ void triangle(int n) {
  int sum = 0;
  for (int i = 1; i <= n; ++i) sum += i;
  total = sum;
}

int main() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  triangle<<<1, 1, 0, stream>>>(100);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(stream);
#else
  usleep(50000);
#endif
  int result = 0;
  cudaMemcpyFromSymbol(&result, total, sizeof result);  // RACE
  cudaDeviceSynchronize();
  std::puts(result == 5050 ? "ok" : "bad");
  return result != 5050;
}
