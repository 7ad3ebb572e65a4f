// Device maths, float and integer intrinsics, and the built-in vector types.
#include <cmath>
#include <cstdio>

__global__ void floats(float4* out, float2 in) {
  float x = in.x, y = in.y, s, c;
  sincosf(x, &s, &c);
  out[0] = make_float4(sqrtf(y), rsqrtf(y), powf(y, x), fmaf(x, y, 1));
  out[1] = make_float4(s * s + c * c, __expf(x), __logf(y), __sinf(x));
  out[2] = make_float4(__fdividef(x, y), __saturatef(y), __fmul_rn(x, y), sinpif(x));
  out[3] = make_float4(min(x, y), fmaxf(x, y), norm3df(3, y, 12), erf(double(x)));
}

__global__ void integers(int4* out, uchar4 pixel) {
  unsigned v = pixel.x | pixel.y << 8;
  out[0] = make_int4(__popc(v), __clz(v), __ffs(v), __brev(v) >> 16);
  out[1] = make_int4(__mul24(pixel.z, pixel.w), __umulhi(1u << 31, 6), __float2int_rn(2.5f),
                     __float_as_int(1.0f));
  out[2] = make_int4(__ldg(&out[3].x), max(-3, -7), abs(-6), __popcll(~0ull));
}

int main() {
  const float want_f[16] = {2,      0.5f, 2, 3, 1,    1.648721f, 1.386294f, 0.479426f,
                            0.125f, 1,    2, 1, 0.5f, 4,         13,        0.5205f};
  const int want_i[12] = {5, 23, 5, 0x0f80, 42, 3, 2, 0x3f800000, 0, -3, 6, 64};
  float got_f[16];
  int got_i[12];
  float4* f;
  int4* i;
  cudaMalloc(&f, 4 * sizeof(float4));
  cudaMalloc(&i, 4 * sizeof(int4));
  cudaMemset(i, 0, 4 * sizeof(int4));
  floats<<<1, 1>>>(f, make_float2(0.5f, 4));
  integers<<<1, 1>>>(i, make_uchar4(0xf0, 0x01, 6, 7));
  cudaMemcpy(got_f, f, sizeof got_f, cudaMemcpyDeviceToHost);
  cudaMemcpy(got_i, i, sizeof got_i, cudaMemcpyDeviceToHost);
  bool ok = alignof(float4) == 16 && sizeof(float3) == 12;
  for (int k = 0; k < 16; ++k) ok &= std::fabs(got_f[k] - want_f[k]) < 1e-3f;
  for (int k = 0; k < 12; ++k) ok &= got_i[k] == want_i[k];
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
