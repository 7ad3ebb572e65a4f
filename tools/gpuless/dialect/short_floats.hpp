// The device functions of half and bfloat16. CUDA's own headers give a host compiler the types,
// their arithmetic and their conversions, and cuda_fp16.h and cuda_bf16.h here add the rest.
#pragma once

#include "dialect.hpp"

// Some versions of CUDA give the host some of these, and a template yields to those.
#define GPULESS_SHORT(Result, name, parameters, ...) \
  template <int = 0>                                 \
  Result name parameters {                           \
    return __VA_ARGS__;                              \
  }

// A double holds any product of two short floats. Its sum with a third is rounded to odd, so that
// the rounding to a short float that follows is the only one that shows.
namespace gpuless {
inline double multiply_add(double a, double b, double c) {
  const double product = a * b, sum = product + c, part = sum - product;
  const double lost = (product - (sum - part)) + (c - part);
  const bool is_even = (same_bits<std::uint64_t>(sum) & 1) == 0;
  return lost != 0 && std::isfinite(sum) && is_even ? nextafter(sum, lost * INFINITY) : sum;
}
}  // namespace gpuless

#define GPULESS_SHORT_MATHS(One, Two, name, result)                                        \
  GPULESS_SHORT(One, h##name, (One one), [](double x) { return One(result); }(float(one))) \
  GPULESS_SHORT(Two, h2##name, (Two two), Two(h##name(two.x), h##name(two.y)))

#define GPULESS_SHORT_FMA(One, Two, suffix, result)                        \
  GPULESS_SHORT(One, __hfma##suffix, (One a, One b, One c), [](double x) { \
    return One(result);                                                    \
  }(gpuless::multiply_add(float(a), float(b), float(c))))                  \
  GPULESS_SHORT(Two, __hfma2##suffix, (Two a, Two b, Two c),               \
                Two(__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)))

#define GPULESS_SHORT_WHOLE(One, Whole, name)                                      \
  GPULESS_SHORT(Whole, name##_rn, (One x), gpuless::whole<Whole>(rintf(float(x)))) \
  GPULESS_SHORT(Whole, name##_ru, (One x), gpuless::whole<Whole>(ceilf(float(x)))) \
  GPULESS_SHORT(Whole, name##_rd, (One x), gpuless::whole<Whole>(floorf(float(x))))

// A pair has a copy constructor of its own, so a warp exchanges its bits.
#define GPULESS_SHORT_SHUFFLE(Two, name, Lane)                           \
  inline Two name(unsigned mask, Two value, Lane lane, int width = 32) { \
    auto& bits = reinterpret_cast<unsigned&>(value);                     \
    bits = name(mask, bits, lane, width);                                \
    return value;                                                        \
  }

#define GPULESS_SHORT_FLOAT(One, Two, prefix)                                           \
  GPULESS_SHORT_MATHS(One, Two, sqrt, sqrt(x))                                          \
  GPULESS_SHORT_MATHS(One, Two, rsqrt, 1 / sqrt(x))                                     \
  GPULESS_SHORT_MATHS(One, Two, rcp, 1 / x)                                             \
  GPULESS_SHORT_MATHS(One, Two, log, log(x))                                            \
  GPULESS_SHORT_MATHS(One, Two, log2, log2(x))                                          \
  GPULESS_SHORT_MATHS(One, Two, log10, log10(x))                                        \
  GPULESS_SHORT_MATHS(One, Two, exp, exp(x))                                            \
  GPULESS_SHORT_MATHS(One, Two, exp2, exp2(x))                                          \
  GPULESS_SHORT_MATHS(One, Two, exp10, exp10(x))                                        \
  GPULESS_SHORT_MATHS(One, Two, sin, sin(x))                                            \
  GPULESS_SHORT_MATHS(One, Two, cos, cos(x))                                            \
  GPULESS_SHORT_MATHS(One, Two, tanh, tanh(x))                                          \
  GPULESS_SHORT_MATHS(One, Two, tanh_approx, tanh(x))                                   \
  GPULESS_SHORT_MATHS(One, Two, trunc, trunc(x))                                        \
  GPULESS_SHORT_MATHS(One, Two, ceil, ceil(x))                                          \
  GPULESS_SHORT_MATHS(One, Two, floor, floor(x))                                        \
  GPULESS_SHORT_MATHS(One, Two, rint, rint(x))                                          \
  GPULESS_SHORT_FMA(One, Two, , x)                                                      \
  GPULESS_SHORT_FMA(One, Two, _sat, fmin(fmax(x, 0), 1))                                \
  GPULESS_SHORT_FMA(One, Two, _relu, x < 0 ? 0 : x)                                     \
  GPULESS_SHORT_WHOLE(One, short, prefix##2short)                                       \
  GPULESS_SHORT_WHOLE(One, unsigned short, prefix##2ushort)                             \
  GPULESS_SHORT_WHOLE(One, int, prefix##2int)                                           \
  GPULESS_SHORT_WHOLE(One, unsigned, prefix##2uint)                                     \
  GPULESS_SHORT_WHOLE(One, long long, prefix##2ll)                                      \
  GPULESS_SHORT_WHOLE(One, unsigned long long, prefix##2ull)                            \
  GPULESS_SHORT_SHUFFLE(Two, __shfl_sync, int)                                          \
  GPULESS_SHORT_SHUFFLE(Two, __shfl_up_sync, unsigned)                                  \
  GPULESS_SHORT_SHUFFLE(Two, __shfl_down_sync, unsigned)                                \
  GPULESS_SHORT_SHUFFLE(Two, __shfl_xor_sync, int)                                      \
  inline One atomicAdd(One* at, One value) {                                            \
    return gpuless::change_atomically(at, [=](One old) { return __hadd(old, value); }); \
  }                                                                                     \
  inline Two atomicAdd(Two* at, Two value) {                                            \
    const One low = atomicAdd(&at->x, value.x); /* Each half is atomic by itself. */    \
    return Two(low, atomicAdd(&at->y, value.y));                                        \
  }
