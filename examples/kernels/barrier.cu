// Can a thread read what another thread of its block has stored?
// It has a fault on purpose: see `synclab lesson kernels`.
#include <cstdio>

__global__ void reverse(int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = tile[255 - threadIdx.x];
}

int main() {
  int* out = nullptr;
  cudaMalloc(&out, 256 * sizeof(int));
  reverse<<<1, 256>>>(out);
  int result = 0;
  cudaMemcpy(&result, out, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("The first number is %d, and should be 255.\n", result);
  cudaFree(out);
}
