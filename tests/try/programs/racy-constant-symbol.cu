// Two streams share one __constant__ factor: the second sets it while the first may still read it.
#include <unistd.h>

#include <cstdio>

__constant__ int factor;

__global__ void multiples(int* out) { out[threadIdx.x] = factor * threadIdx.x; }

int main() {
  const auto up = cudaMemcpyHostToDevice;
  int *factors, *out, result[64];
  cudaStream_t a, b;
  cudaStreamCreate(&a);
  cudaStreamCreate(&b);
  cudaMallocHost(&factors, 2 * sizeof(int));
  cudaMalloc(&out, sizeof result);
  factors[0] = 3;
  factors[1] = 5;
  cudaMemcpyToSymbol(factor, &factors[0], sizeof(int));
  multiples<<<1, 32, 0, a>>>(out);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(a);
#else
  usleep(50000);
#endif
  cudaMemcpyToSymbolAsync(factor, &factors[1], sizeof(int), 0, up, b);  // RACE
  multiples<<<1, 32, 0, b>>>(out + 32);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int i = 0; i < 32; ++i) ok &= result[i] == 3 * i && result[32 + i] == 5 * i;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
