// A kernel reads 4 million elements, while a non-blocking stream clears the first of them.
#include <unistd.h>

#include <cstdio>

__global__ void plus_one(const int* in, int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] + 1;
}

int main() {
  const int n = 4000000;
  int *in, *out, first = 0;
  cudaStream_t side;
  cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  cudaMalloc(&in, n * sizeof(int));
  cudaMalloc(&out, n * sizeof(int));
  cudaMemset(in, 1, n * sizeof(int));
  cudaDeviceSynchronize();
  plus_one<<<(n + 511) / 512, 512>>>(in, out, n);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(0);
#else
  usleep(500000);
#endif
  cudaMemsetAsync(in, 0, sizeof(int), side);  // RACE
  cudaDeviceSynchronize();
  cudaMemcpy(&first, out, sizeof first, cudaMemcpyDeviceToHost);
  bool ok = first == 0x01010102;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
