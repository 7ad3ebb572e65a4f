// Refused: half
#include <cuda_fp16.h>  // REFUSED

#include <cmath>
#include <cstdio>

__global__ void add(float a, float b, float* out) {
  half sum = __hadd(__float2half(a), __float2half(b));
  *out = __half2float(sum);
}

int main() {
  float *device, result = 0;
  cudaMalloc(&device, sizeof result);
  add<<<1, 1>>>(1.5f, 2.25f, device);
  cudaMemcpy(&result, device, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = std::fabs(result - 3.75f) < 1e-2f;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
