// Refused: PTX
#include <cstdio>

__global__ void lanes(unsigned* out) {
  unsigned lane;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));  // REFUSED
  out[threadIdx.x] = lane;
}

int main() {
  unsigned *device, result[64];
  cudaMalloc(&device, sizeof result);
  lanes<<<1, 64>>>(device);
  cudaMemcpy(result, device, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(result[37] == 5 ? "ok" : "bad");
  return result[37] != 5;
}
