#pragma once

#include "shadow.hpp"

#define GPULESS_CALLER ::gpuless::address_of(__builtin_return_address(0))

namespace gpuless {

// Notes an access by the user's code. Returns whether the memory has a history.
inline bool watch(const volatile void* pointer, std::size_t length, Use use, Address code) {
  Actor* actor = t_watched;
  const Address at = address_of(pointer);
  if (actor == nullptr || length == 0) {
    return false;
  }
  const Watching runtime(nullptr);
  for (const Range& own : actor->own) {
    if (own.holds(at, length)) {
      return false;
    }
  }
  return on_access(*actor, at, length, use, code);
}

inline void release(const volatile void* object) {
  if (Actor* actor = t_watched; actor && (actor->task.role != Role::kernel || actor->fenced)) {
    const Watching runtime(nullptr);
    actor->release(address_of(object));
  }
}

inline void acquire(const volatile void* object) {
  if (Actor* actor = t_watched) {
    const Watching runtime(nullptr);
    actor->acquire(address_of(object));
  }
}

inline bool in_kernel() { return t_watched != nullptr && t_watched->task.role == Role::kernel; }

}  // namespace gpuless
