// Only the last block races, after the kernel has begun to use every core and to pack its stamps.
// Says: thread 255 of block 8447
#include "common.cuh"

__global__ void copy(const float4* in, float4* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i % 4 == 3) out[i / 4] = in[i / 4];  // RACE
#ifndef FIXED
  if (i == n - 1) out[0].x = 7;  // RACE
#endif
}

int main() {
  constexpr int kCount = 8448 * 256;
  float4* out = unset<float4>(kCount / 4);
  copy<<<8448, 256>>>(zeros<float4>(kCount / 4), out, kCount);
  return expect_sum(&out->x, 4, 0);
}
