// May each branch have a barrier of its own?
// It has a fault on purpose: see `synclab lesson kernels`.
#include <cstdio>

__global__ void hand_over(int* out) {
  __shared__ int tile[32];
  if (threadIdx.x < 32) {
    tile[threadIdx.x] = threadIdx.x + 1;
    __syncthreads();
  } else {
    __syncthreads();
  }
  out[threadIdx.x] = tile[threadIdx.x % 32];
}

int main() {
  int* out = nullptr;
  cudaMalloc(&out, 64 * sizeof(int));
  hand_over<<<1, 64>>>(out);
  int result = 0;
  cudaMemcpy(&result, out + 63, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("The last number is %d, and should be 32.\n", result);
  cudaFree(out);
}
