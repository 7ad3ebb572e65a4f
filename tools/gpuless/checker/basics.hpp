#pragma once

#include <sched.h>

#include <cstddef>
#include <cstdint>

namespace gpuless {

using Address = std::uintptr_t;

inline Address address_of(const volatile void* pointer) {
  return reinterpret_cast<Address>(pointer);
}

struct Range {
  Address begin = 0;
  std::size_t length = 0;

  [[nodiscard]] bool holds(Address at, std::size_t bytes = 1) const {
    return at - begin < length && bytes <= length - (at - begin);
  }
};

// The one T. It is made on first use and never destroyed, because a program's globals may call CUDA
// before main(), and the streams' threads outlive it.
template <typename T>
T& the() {
  static T* const kOne = new T;
  return *kOne;
}

// A thread that waits for this does not sleep, so the checks never take it for one that does.
class SpinLock {
 public:
  void lock() {
    while (__atomic_exchange_n(&held_, true, __ATOMIC_ACQUIRE)) {
      sched_yield();
    }
  }
  void unlock() { __atomic_store_n(&held_, false, __ATOMIC_RELEASE); }

 private:
  bool held_ = false;
};

}  // namespace gpuless
