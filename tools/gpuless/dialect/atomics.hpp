// They are templates, so that a program's own overload, such as atomicAdd for double, is chosen.
#pragma once

#include <type_traits>

#include "block.hpp"

namespace gpuless {

template <typename T>
using Same = std::remove_cv_t<T>;  // Only the pointer decides the type.

// The checker is told the scope, which the compiler's own hooks would not give it.
template <typename T, typename Change>
[[gnu::no_sanitize_thread]] T change_atomically(T* at, Change change, Scope scope = Scope::device,
                                                Atomic kind = Atomic::arithmetic) {
  using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint16_t>>;
  static_assert(sizeof(T) == sizeof(Word), "An atomic has 2, 4 or 8 bytes.");
  before_atomic(at, sizeof(T), scope, kind);
  Word before = __atomic_load_n((Word*)at, __ATOMIC_SEQ_CST);
  Word after = 0;
  do {
    after = __builtin_bit_cast(Word, change(__builtin_bit_cast(Same<T>, before)));
  } while (!__atomic_compare_exchange_n((Word*)at, &before, after, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST));
  after_atomic(at, after != before);
  return __builtin_bit_cast(Same<T>, before);
}

}  // namespace gpuless

#define GPULESS_ATOMICS(suffix, scope)                                                            \
  GPULESS_ATOMIC(atomicAdd##suffix, scope, arithmetic, old + value)                               \
  GPULESS_ATOMIC(atomicSub##suffix, scope, arithmetic, old - value)                               \
  GPULESS_ATOMIC(atomicInc##suffix, scope, arithmetic, old >= value ? 0 : old + 1)                \
  GPULESS_ATOMIC(atomicDec##suffix, scope, arithmetic, old == 0 || old > value ? value : old - 1) \
  GPULESS_ATOMIC(atomicXor##suffix, scope, arithmetic, old ^ value)                               \
  GPULESS_ATOMIC(atomicMin##suffix, scope, extreme, value < old ? value : old)                    \
  GPULESS_ATOMIC(atomicMax##suffix, scope, extreme, value > old ? value : old)                    \
  GPULESS_ATOMIC(atomicAnd##suffix, scope, extreme, old& value)                                   \
  GPULESS_ATOMIC(atomicOr##suffix, scope, extreme, old | value)                                   \
  GPULESS_ATOMIC(atomicExch##suffix, scope, exchange, value)                                      \
  template <typename T>                                                                           \
  T atomicCAS##suffix(T* at, gpuless::Same<T> expected, gpuless::Same<T> value) {                 \
    return gpuless::change_atomically(                                                            \
        at, [=](T old) { return old == expected ? value : old; }, gpuless::Scope::scope,          \
        gpuless::Atomic::compare);                                                                \
  }
#define GPULESS_ATOMIC(name, scope, kind, result)                                       \
  template <typename T>                                                                 \
  T name(T* at, gpuless::Same<T> value) {                                               \
    return gpuless::change_atomically(                                                  \
        at, [=]([[maybe_unused]] T old) -> T { return result; }, gpuless::Scope::scope, \
        gpuless::Atomic::kind);                                                         \
  }
GPULESS_ATOMICS(, device)
GPULESS_ATOMICS(_block, block)
GPULESS_ATOMICS(_system, system)
#undef GPULESS_ATOMIC
#undef GPULESS_ATOMICS
