// What do the last block's spare threads do?
// It has a fault on purpose: see `synclab lesson kernels`.
#include <cstdio>

__global__ void number(int* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = count - i;
}

int main() {
  int* out = nullptr;
  cudaMalloc(&out, 1000 * sizeof(int));
  number<<<4, 256>>>(out, 1000);
  int result = 0;
  cudaMemcpy(&result, out, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("The first number is %d, and should be 1000.\n", result);
  cudaFree(out);
}
