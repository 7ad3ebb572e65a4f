// Devices count from 0, so cudaSetDevice fails. Its return value is ignored, and the rest works.
#include <cstdio>

__global__ void answer(int* out) { *out = 42; }

int main() {
  int devices = 0, result = 0, *out;
  cudaGetDeviceCount(&devices);
  cudaSetDevice(devices);  // FAULT
  cudaMalloc(&out, sizeof result);
  answer<<<1, 1>>>(out);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(result == 42 ? "ok" : "bad");
  cudaFree(out);
}
