// The stop event is recorded in an idle stream, and its time is read with no wait.
#include <cstdio>

__global__ void nothing() {}

int main() {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  nothing<<<1, 1>>>();
  cudaDeviceSynchronize();
  cudaEventRecord(stop);  // RACE
#ifdef FIXED
  cudaEventSynchronize(stop);
#endif
  float ms = -1;
  cudaEventElapsedTime(&ms, start, stop);  // RACE
  puts(ms >= 0 ? "ok" : "bad");
}
