// A reversal forgets the minus one, so thread 0 reads just past a shared array.
#include <cstdio>

__global__ void reverse(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[blockDim.x - threadIdx.x];  // FAULT
}

int main() {
  int *device, result[64];
  cudaMalloc(&device, sizeof result);
  reverse<<<1, 64>>>(device);
  cudaMemcpy(result, device, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(result[63] == 0 ? "ok" : "bad");
  cudaFree(device);
}
