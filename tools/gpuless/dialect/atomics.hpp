// They are templates, so that a program's own overload, such as atomicAdd for double, is chosen.
#pragma once

#include <type_traits>

#include "block.hpp"

namespace gpuless {

template <typename T>
using Same = std::remove_cv_t<T>;  // Only the pointer decides the type.

template <typename T, typename Change>
T change_atomically(T* at, Change change) {
  T before;
  __atomic_load(at, &before, __ATOMIC_SEQ_CST);
  for (T after = change(before); !__atomic_compare_exchange(at, &before, &after, false,
                                                            __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);) {
    after = change(before);
  }
  return before;
}

}  // namespace gpuless

// A thread that spins on a lock must let the holder run.
#define GPULESS_ATOMIC_AS(name, spins, result)                                            \
  template <typename T>                                                                   \
  T name(T* at, gpuless::Same<T> value) {                                                 \
    if (spins) gpuless::take_turns();                                                     \
    return gpuless::change_atomically(at, [=](T old) -> T { return (void)old, result; }); \
  }
#define GPULESS_ATOMIC(name, spins, result)      \
  GPULESS_ATOMIC_AS(name, spins, result)         \
  GPULESS_ATOMIC_AS(name##_block, spins, result) \
  GPULESS_ATOMIC_AS(name##_system, spins, result)
GPULESS_ATOMIC(atomicAdd, value == 0, old + value)
GPULESS_ATOMIC(atomicSub, false, old - value)
GPULESS_ATOMIC(atomicExch, true, value)
GPULESS_ATOMIC(atomicMin, false, value < old ? value : old)
GPULESS_ATOMIC(atomicMax, false, value > old ? value : old)
GPULESS_ATOMIC(atomicInc, false, old >= value ? 0 : old + 1)
GPULESS_ATOMIC(atomicDec, false, old == 0 || old > value ? value : old - 1)
GPULESS_ATOMIC(atomicAnd, false, old& value)
GPULESS_ATOMIC(atomicOr, value == 0, old | value)
GPULESS_ATOMIC(atomicXor, false, old ^ value)
#undef GPULESS_ATOMIC
#undef GPULESS_ATOMIC_AS

// Turns are taken only after a failure. Before each try, they would make most tries fail.
template <typename T>
T atomicCAS(T* at, gpuless::Same<T> expected, gpuless::Same<T> value) {
  if (!__atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_SEQ_CST,
                                   __ATOMIC_SEQ_CST)) {
    gpuless::take_turns();
  }
  return expected;
}
#define atomicCAS_block atomicCAS
#define atomicCAS_system atomicCAS
