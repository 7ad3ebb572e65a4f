// The query finds the work done, but nothing looks at its answer.
#include <unistd.h>

#include <cstdio>

__global__ void answer(int* out) { *out = 42; }  // RACE

int main() {
  int* host;
  cudaMallocHost(&host, sizeof(int));
  answer<<<1, 1>>>(host);  // RACE
  usleep(50'000);
#ifdef FIXED
  while (cudaStreamQuery(0) == cudaErrorNotReady) usleep(100);
#else
  cudaStreamQuery(0);
#endif
  puts(*host == 42 ? "ok" : "bad");  // RACE
}
