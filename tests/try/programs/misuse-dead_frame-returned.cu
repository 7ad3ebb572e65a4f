// A host function is given a local of a function that returns while a kernel is still ahead of it.
#include <cstdio>

static int reported;

__global__ void busy() {
  long long start = clock64();
  while (clock64() - start < 50000000) {
  }
}

void CUDART_CB report(void* data) {
  reported = *static_cast<int*>(data);  // FAULT
}

void enqueue(cudaStream_t stream, int step) {
  int label = 10 * step;
  busy<<<1, 1, 0, stream>>>();
  cudaLaunchHostFunc(stream, report, &label);
}

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  enqueue(stream, 3);
  cudaStreamSynchronize(stream);
  std::puts(reported == 30 ? "ok" : "bad");
}
