// __constant__ and __device__ symbols: initial values, copies at offsets, addresses and sizes.
#include <cstdio>

__constant__ int coefficients[3] = {1, 0, 0};
__device__ int values[16];
__device__ unsigned launches = 10;

__global__ void evaluate() {
  int x = threadIdx.x;
  values[x] = coefficients[0] + coefficients[1] * x + coefficients[2] * x * x;
  if (x == 0) ++launches;
}

__global__ void negate(int* data) { data[threadIdx.x] = -data[threadIdx.x]; }

int main() {
  const int higher[2] = {2, 3};
  int *address, result[16];
  unsigned count = 0;
  size_t size = 0;
  cudaMemcpyToSymbol(coefficients, higher, sizeof higher, sizeof(int));
  evaluate<<<1, 16>>>();
  cudaGetSymbolAddress((void**)&address, values);
  cudaGetSymbolSize(&size, values);
  negate<<<1, 16>>>(address);
  cudaMemcpyFromSymbol(result, values, sizeof result);
  cudaMemcpyFromSymbol(&count, launches, sizeof count);
  bool ok = size == sizeof result && count == 11;
  for (int x = 0; x < 16; ++x) ok &= result[x] == -(1 + 2 * x + 3 * x * x);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
