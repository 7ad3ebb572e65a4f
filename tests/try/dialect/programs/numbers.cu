// Conversions of floats to integers, and half and bfloat16.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <climits>
#include <cmath>

#include "expect.cuh"

__global__ void saturate(float big, float negative, double huge, float nan) {
  const int implicit = big;
  EXPECT(implicit == INT_MAX && int(-big) == INT_MIN && (int)huge == INT_MAX && (int)nan == 0);
  EXPECT((unsigned)negative == 0 && (unsigned)big == 3000000000U && unsigned(2 * big) == UINT_MAX);
  EXPECT((long long)huge == LLONG_MAX && (long long)-huge == LLONG_MIN && (long long)big == big);
  EXPECT((unsigned long long)huge == ULLONG_MAX && (unsigned long long)negative == 0);
  EXPECT((unsigned long long)1e19 == (unsigned long long)(huge / huge * 1e19));
  EXPECT((int)3e9f == INT_MAX && (unsigned)-5.f == 0 && (int)negative == -5);
  EXPECT((unsigned char)negative == 0);
}

template <typename One, typename Two>
__global__ void compute(One* sum, Two* sums) {
  const One lane = float(threadIdx.x % 4), two = 2.f;
  __shared__ Two pairs[32];
  pairs[threadIdx.x] = Two(lane, two);
  __syncthreads();
  const Two next = __shfl_xor_sync(~0U, pairs[threadIdx.x], 1);
  EXPECT(float(next.x) == (threadIdx.x % 4 ^ 1) && __shfl_sync(~0U, lane, 2) == two);
  EXPECT(float(__hfma(lane, two, two) - lane * two) == 2 && hsqrt(two * two) == two);
  EXPECT(float(__hfma2(next, next, next).y) == 6 && float(h2exp2(next).y) == 4);
  EXPECT(float(hfloor(One(-1.5f))) == -2 && float(__hfma_relu(two, -two, two)) == 0);
  atomicAdd(sum, lane);
  atomicAdd(sums, __hadd2(next, next));
}

__global__ void round_short(float tie) {
  EXPECT(__half_as_ushort(__float2half(tie)) == 0x6800 && __half_as_ushort(65520.f) == 0x7c00);
  EXPECT(__half_as_ushort(__float2half_ru(tie)) == 0x6801 && __half_as_ushort(6e-8f) == 1);
  EXPECT(__bfloat16_as_ushort(__float2bfloat16(1.00390625f)) == 0x3f80);
  EXPECT(__half2int_rn(half(2.5f)) == 2 && __bfloat162uint_ru(__nv_bfloat16(-3.f)) == 0);
  EXPECT(__dp4a(0x01ff0203, 0x04050607, 1) == 33 && __hiloint2double(__double2hiint(-2.), 0) == -2);
  // The product is a tie, which the tiny addend breaks.
  EXPECT(float(__hfma(__nv_bfloat16(7.f), __nv_bfloat16(37.f), __nv_bfloat16(-1e-30f))) == 258);
}

template <typename One, typename Two>
void run() {
  Two* sums;
  EXPECT(cudaMalloc(&sums, 2 * sizeof *sums) == cudaSuccess);
  EXPECT(cudaMemset(sums, 0, 2 * sizeof *sums) == cudaSuccess);
  compute<<<1, 32>>>(&sums[1].x, sums);
  EXPECT(float(fetch(sums + 1).x) == 48 && float(fetch(sums).x) == 96 &&
         float(fetch(sums).y) == 128);
}

int main() {
  saturate<<<1, 1>>>(3e9f, -5.f, 1e30, NAN);
  round_short<<<1, 1>>>(2049.f);
  run<half, half2>();
  run<__nv_bfloat16, __nv_bfloat162>();
  return finish();
}
