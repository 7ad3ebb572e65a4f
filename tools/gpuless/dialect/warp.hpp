// Barriers, shuffles and votes.
#pragma once

#include "block.hpp"

[[gnu::always_inline]] inline void __syncthreads() { gpuless::barrier(false); }
inline int __syncthreads_count(int predicate) { return gpuless::barrier(predicate).true_ones; }
inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
inline int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
inline void __syncwarp(unsigned mask = ~0U) { gpuless::warp_barrier(mask); }
inline void __threadfence_block() { gpuless::fence(gpuless::Scope::block); }
inline void __threadfence() { gpuless::fence(gpuless::Scope::device); }
inline void __threadfence_system() { gpuless::fence(gpuless::Scope::system); }
inline void __trap() { gpuless::trap(); }
inline void __nanosleep(unsigned length) { gpuless::sleep_nanoseconds(length); }
inline long long clock64() { return gpuless::nanoseconds(); }

namespace gpuless {

template <typename T>
struct Bytes {
  unsigned char each[sizeof(T)];
};

// These use only the thread's own memory, and run faster without the checker's hooks.
template <typename T>
[[gnu::no_sanitize_thread]] std::uint64_t bits_of(T value) {
  static_assert(sizeof(T) <= 8, "A warp exchanges values of up to 8 bytes.");
  union {
    std::uint64_t all;
    Bytes<T> bytes;
  } both{0};
  both.bytes = __builtin_bit_cast(Bytes<T>, value);
  return both.all;
}

template <typename T>
[[gnu::no_sanitize_thread]] T from_bits(std::uint64_t bits) {
  union {
    std::uint64_t all;
    Bytes<T> bytes;
  } both{bits};
  return __builtin_bit_cast(T, both.bytes);
}

// A lane keeps its own value if its source is out of range.
template <typename T>
[[gnu::no_sanitize_thread]] T shuffle(unsigned mask, T value, int source, bool in_range) {
  return from_bits<T>(value_of_lane(mask, bits_of(value), in_range ? source : lane()));
}

inline int first_of_group(int width) { return lane() / width * width; }

template <typename T>
[[gnu::no_sanitize_thread]] unsigned matching(unsigned mask, T value) {
  const Exchanged& all = exchange(mask, bits_of(value));
  unsigned lanes = 0;
  for (int i = 0; i < 32; ++i) {
    lanes |= unsigned{all.values[i] == all.values[lane()]} << i;
  }
  return lanes & all.lanes;
}

template <typename T, typename Combine>
[[gnu::no_sanitize_thread]] T reduce(unsigned mask, T value, Combine combine) {
  const Exchanged& all = exchange(mask, bits_of(value));
  for (unsigned i = 0; i < 32; ++i) {
    if (i != lane() && (all.lanes >> i & 1)) {
      value = combine(value, from_bits<T>(all.values[i]));
    }
  }
  return value;
}

}  // namespace gpuless

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return gpuless::shuffle(mask, value, gpuless::first_of_group(width) + (source & (width - 1)),
                          true);
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  return gpuless::shuffle(mask, value, gpuless::lane() - delta, gpuless::lane() % width >= delta);
}

template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  return gpuless::shuffle(mask, value, gpuless::lane() + delta,
                          gpuless::lane() % width + delta < unsigned(width));
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = 32) {
  const int source = gpuless::lane() ^ (flipped & 31);
  return gpuless::shuffle(mask, value, source, source < gpuless::first_of_group(width) + width);
}

[[gnu::no_sanitize_thread]] inline unsigned __ballot_sync(unsigned mask, int predicate) {
  const gpuless::Exchanged& all = gpuless::exchange(mask, predicate != 0);
  unsigned lanes = 0;
  for (int i = 0; i < 32; ++i) {
    lanes |= unsigned{all.values[i] == 1} << i;
  }
  return lanes & all.lanes;
}

inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return !__any_sync(mask, !predicate); }
inline unsigned __activemask(int line = __builtin_LINE()) { return gpuless::matching(0, line); }

template <typename T>
unsigned __match_any_sync(unsigned mask, T value) {
  return gpuless::matching(mask, value);
}

template <typename T>
unsigned __match_all_sync(unsigned mask, T value, int* all_match) {
  const unsigned lanes = __ballot_sync(mask, 1);
  *all_match = gpuless::matching(mask, value) == lanes;
  return *all_match ? mask : 0;
}

#define GPULESS_REDUCE(name, result)                                      \
  template <typename T>                                                   \
  T __reduce_##name##_sync(unsigned mask, T value) {                      \
    return gpuless::reduce(mask, value, [](T a, T b) { return result; }); \
  }
GPULESS_REDUCE(add, a + b)
GPULESS_REDUCE(min, a < b ? a : b)
GPULESS_REDUCE(max, a < b ? b : a)
GPULESS_REDUCE(and, a& b)
GPULESS_REDUCE(or, a | b)
GPULESS_REDUCE(xor, a ^ b)
#undef GPULESS_REDUCE
