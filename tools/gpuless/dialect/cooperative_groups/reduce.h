// The reduction over a group within a warp.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define GPULESS_OPERATOR(name, result)              \
  template <typename T>                             \
  struct name {                                     \
    T operator()(T a, T b) const { return result; } \
  };
GPULESS_OPERATOR(plus, a + b)
GPULESS_OPERATOR(less, b < a ? b : a)
GPULESS_OPERATOR(greater, a < b ? b : a)
GPULESS_OPERATOR(bit_and, a& b)
GPULESS_OPERATOR(bit_or, a | b)
GPULESS_OPERATOR(bit_xor, a ^ b)
#undef GPULESS_OPERATOR

template <typename T, typename Combine>
T reduce(const coalesced_group& group, T value, Combine combine) {
  for (unsigned delta = 16; delta != 0; delta /= 2) {
    if (delta < group.size()) {
      const T other = group.shfl_down(value, delta);
      if (group.thread_rank() < delta && group.thread_rank() + delta < group.size()) {
        value = combine(value, other);
      }
    }
  }
  return group.shfl(value, 0);
}

}  // namespace cooperative_groups
