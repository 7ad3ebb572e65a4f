// CUDA's maths beyond <math.h>, and its intrinsics. A fast function is as exact as the usual one.
#pragma once

#include <math.h>
#include <stdlib.h>

#include <type_traits>

// glibc declares these names, and does not define them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf

// With two arguments of one type, std::min is more specialized, and so there is no ambiguity.
template <typename A, typename B,
          typename = std::enable_if_t<std::is_arithmetic<A>::value && std::is_arithmetic<B>::value>>
constexpr std::common_type_t<A, B> min(A a, B b) {
  using T = std::common_type_t<A, B>;
  return T(b) < T(a) || a != a ? b : a;
}
template <typename A, typename B,
          typename = std::enable_if_t<std::is_arithmetic<A>::value && std::is_arithmetic<B>::value>>
constexpr std::common_type_t<A, B> max(A a, B b) {
  using T = std::common_type_t<A, B>;
  return T(a) < T(b) || a != a ? b : a;
}

namespace gpuless {

template <typename To, typename From>
To same_bits(From from) {
  union {
    From from;
    To to;
  } both{from};
  return both.to;
}

// A conversion saturates, and takes NaN to 0.
template <typename To>
To whole(long double value) {
  const To most = std::is_signed<To>::value ? To(~0ULL >> (65 - 8 * sizeof(To))) : To(~0ULL);
  return value != value ? 0 : value >= most ? most : value <= To(~most) ? To(~most) : To(value);
}

}  // namespace gpuless

// Each is a template, so that a program's own function of that name is chosen, or a newer glibc's.
#define GPULESS(Result, name, parameters, ...) \
  template <int = 0>                           \
  Result name parameters {                     \
    return __VA_ARGS__;                        \
  }
#define GPULESS_BOTH(name, ...)                  \
  GPULESS(double, name, (double x), __VA_ARGS__) \
  GPULESS(float, name##f, (float x), __VA_ARGS__)
#define GPULESS_ROUNDED(Result, name, From)                              \
  GPULESS(Result, name##_rn, (From x), gpuless::whole<Result>(rint(x)))  \
  GPULESS(Result, name##_rz, (From x), gpuless::whole<Result>(trunc(x))) \
  GPULESS(Result, name##_ru, (From x), gpuless::whole<Result>(ceil(x)))  \
  GPULESS(Result, name##_rd, (From x), gpuless::whole<Result>(floor(x)))

GPULESS_BOTH(rsqrt, 1 / sqrt(x))
GPULESS_BOTH(rcbrt, 1 / cbrt(x))
GPULESS_BOTH(sinpi, sin(M_PI* x))
GPULESS_BOTH(cospi, cos(M_PI* x))
GPULESS_BOTH(normcdf, erfc(-x* M_SQRT1_2) / 2)
GPULESS(void, sincospif, (float x, float* sine, float* cosine),
        void((*sine = sinpif(x), *cosine = cospif(x))))
GPULESS(float, rhypotf, (float x, float y), 1 / hypotf(x, y))
GPULESS(float, norm3df, (float x, float y, float z), sqrtf(x* x + y * y + z * z))
GPULESS(float, rnorm3df, (float x, float y, float z), 1 / norm3df(x, y, z))
GPULESS(float, fdividef, (float x, float y), x / y)
GPULESS(float, __fdividef, (float x, float y), x / y)
GPULESS(float, __saturatef, (float x), fminf(fmaxf(x, 0), 1))
GPULESS(float, __fadd_rn, (float x, float y), x + y)
GPULESS(float, __fsub_rn, (float x, float y), x - y)
GPULESS(float, __fmul_rn, (float x, float y), x* y)
GPULESS(float, __fdiv_rn, (float x, float y), x / y)
GPULESS(float, __fmaf_rn, (float x, float y, float z), fmaf(x, y, z))
GPULESS(float, __frcp_rn, (float x), 1 / x)
GPULESS(float, __fsqrt_rn, (float x), sqrtf(x))
GPULESS(float, __frsqrt_rn, (float x), 1 / sqrt(double(x)))
GPULESS(double, __dadd_rn, (double x, double y), x + y)
GPULESS(double, __dsub_rn, (double x, double y), x - y)
GPULESS(double, __dmul_rn, (double x, double y), x* y)
GPULESS(double, __ddiv_rn, (double x, double y), x / y)
GPULESS(double, __fma_rn, (double x, double y, double z), fma(x, y, z))
GPULESS(double, __drcp_rn, (double x), 1 / x)
GPULESS(double, __dsqrt_rn, (double x), sqrt(x))

GPULESS_ROUNDED(int, __float2int, float)
GPULESS_ROUNDED(unsigned, __float2uint, float)
GPULESS_ROUNDED(long long, __float2ll, float)
GPULESS_ROUNDED(unsigned long long, __float2ull, float)
GPULESS_ROUNDED(unsigned, __double2uint, double)
GPULESS_ROUNDED(unsigned long long, __double2ull, double)
GPULESS_ROUNDED(int, __double2int, double)
GPULESS_ROUNDED(long long, __double2ll, double)
GPULESS(float, __int2float_rn, (int x), x)
GPULESS(float, __uint2float_rn, (unsigned x), x)
GPULESS(float, __double2float_rn, (double x), x)
GPULESS(double, __int2double_rn, (int x), x)
GPULESS(float, __ll2float_rn, (long long x), x)
GPULESS(float, __ull2float_rn, (unsigned long long x), x)
GPULESS(double, __uint2double_rn, (unsigned x), x)
GPULESS(double, __ll2double_rn, (long long x), x)
GPULESS(double, __ull2double_rn, (unsigned long long x), x)
GPULESS(int, __double2hiint, (double x), gpuless::same_bits<long long>(x) >> 32)
GPULESS(int, __double2loint, (double x), gpuless::same_bits<long long>(x))
GPULESS(double, __hiloint2double, (int high, int low),
        gpuless::same_bits<double>((unsigned long long)high << 32 | unsigned(low)))
GPULESS(int, __float_as_int, (float x), gpuless::same_bits<int>(x))
GPULESS(unsigned, __float_as_uint, (float x), gpuless::same_bits<unsigned>(x))
GPULESS(float, __int_as_float, (int x), gpuless::same_bits<float>(x))
GPULESS(float, __uint_as_float, (unsigned x), gpuless::same_bits<float>(x))
GPULESS(long long, __double_as_longlong, (double x), gpuless::same_bits<long long>(x))
GPULESS(double, __longlong_as_double, (long long x), gpuless::same_bits<double>(x))

GPULESS(int, __popc, (unsigned x), __builtin_popcount(x))
GPULESS(int, __popcll, (unsigned long long x), __builtin_popcountll(x))
GPULESS(int, __clz, (int x), x != 0 ? __builtin_clz(x) : 32)
GPULESS(int, __clzll, (long long x), x != 0 ? __builtin_clzll(x) : 64)
GPULESS(int, __ffs, (int x), __builtin_ffs(x))
GPULESS(int, __ffsll, (long long x), __builtin_ffsll(x))
GPULESS(int, __mul24, (int x, int y), (x << 8 >> 8) * (long long)(y << 8 >> 8))
GPULESS(unsigned, __umul24, (unsigned x, unsigned y), (x & 0xffffff) * (y & 0xffffff))
GPULESS(int, __mulhi, (int x, int y), (long long)x* y >> 32)
GPULESS(unsigned, __umulhi, (unsigned x, unsigned y), (unsigned long long)x* y >> 32)
GPULESS(unsigned long long, __umul64hi, (unsigned long long x, unsigned long long y),
        (unsigned __int128)x* y >> 64)
GPULESS(long long, __mul64hi, (long long x, long long y), (__int128)x* y >> 64)
GPULESS(int, __hadd, (int x, int y), ((long long)x + y) >> 1)
GPULESS(unsigned, __sad, (int x, int y, unsigned z), llabs((long long)x - y) + z)
GPULESS(unsigned, __usad, (unsigned x, unsigned y, unsigned z), llabs((long long)x - y) + z)
GPULESS(unsigned, __funnelshift_l, (unsigned low, unsigned high, unsigned by),
        ((unsigned long long)high << 32 | low) << (by & 31) >> 32)
GPULESS(unsigned, __funnelshift_r, (unsigned low, unsigned high, unsigned by),
        ((unsigned long long)high << 32 | low) >> (by & 31))
GPULESS(unsigned, umin, (unsigned x, unsigned y), min(x, y))
GPULESS(unsigned, umax, (unsigned x, unsigned y), max(x, y))
GPULESS(long long, llmin, (long long x, long long y), min(x, y))
GPULESS(long long, llmax, (long long x, long long y), max(x, y))
#undef GPULESS_ROUNDED
#undef GPULESS_BOTH
#undef GPULESS

inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) {
    reversed = reversed << 1 | (x >> bit & 1);
  }
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline unsigned __byte_perm(unsigned x, unsigned y, unsigned choices) {
  unsigned chosen = 0;
  for (int byte = 0; byte < 4; ++byte) {
    chosen |= (((unsigned long long)y << 32 | x) >> 8 * (choices >> 4 * byte & 7) & 255)
              << 8 * byte;
  }
  return chosen;
}

inline int __dp4a(int x, int y, int sum) {
  for (int bit = 0; bit < 32; bit += 8) {
    sum += (signed char)(x >> bit) * (signed char)(y >> bit);
  }
  return sum;
}
inline unsigned __dp4a(unsigned x, unsigned y, unsigned sum) {
  for (int bit = 0; bit < 32; bit += 8) {
    sum += (x >> bit & 255) * (y >> bit & 255);
  }
  return sum;
}

// A hint to the caches changes only speed.
#define GPULESS_HINTED(load, store)              \
  template <typename T>                          \
  T load(const T* at) {                          \
    return *at;                                  \
  }                                              \
  template <typename T>                          \
  void store(T* at, std::remove_cv_t<T> value) { \
    *at = value;                                 \
  }
GPULESS_HINTED(__ldg, __stwb)
GPULESS_HINTED(__ldca, __stwt)
GPULESS_HINTED(__ldcg, __stcg)
GPULESS_HINTED(__ldcs, __stcs)
#undef GPULESS_HINTED
#define __ldlu __ldcs
#define __ldcv __ldcg
#define __builtin_assume(condition) ((void)0)
