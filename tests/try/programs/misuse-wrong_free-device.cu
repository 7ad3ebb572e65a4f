// Memory from cudaMalloc is given to the C library's free.
#include <cstdio>
#include <cstdlib>

__global__ void answer(int* out) { *out = 42; }

int main() {
  int* host = static_cast<int*>(std::malloc(sizeof(int)));
  int* device;
  cudaMalloc(&device, sizeof(int));
  answer<<<1, 1>>>(device);
  cudaMemcpy(host, device, sizeof(int), cudaMemcpyDeviceToHost);
  std::puts(*host == 42 ? "ok" : "bad");
  std::free(host);
  std::free(device);  // FAULT
}
