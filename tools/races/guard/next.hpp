// The guard is preloaded into the program, so that protected pages change nothing that it can
// notice. Until the program starts CUDA, each call is only passed on. It needs no libstdc++.
#pragma once

#include <dlfcn.h>

#include <array>
#include <atomic>

#include "hooks.hpp"

namespace synclab::races {

inline std::atomic<const Hooks*> hooks;

using Arguments = std::array<std::size_t, 6>;  // The calls that it wraps take only words.

// The function that the program would have called without the guard.
struct Next {
  const char* name;
  const char* version =
      nullptr;  // Where there are several, dlsym gave the oldest until glibc 2.36.
  std::atomic<void*> found = nullptr;

  template <typename Type>
  Type as() {
    if (found.load(std::memory_order_relaxed) == nullptr) {
      found = version != nullptr ? dlvsym(RTLD_NEXT, name, version) : dlsym(RTLD_NEXT, name);
    }
    return reinterpret_cast<Type>(found.load(std::memory_order_relaxed));
  }

  long operator()(const Arguments& given) {
    return as<long (*)(...)>()(given[0], given[1], given[2], given[3], given[4], given[5]);
  }
};

}  // namespace synclab::races

// Makes the C library's `name` call `how(next, arguments, ...)`. The name is given to the
// assembler, so that it need not match a header's declaration. It is looked up at the start,
// since dlsym is not safe in a signal's handler.
#define SYNCLAB_WRAP(name, how, ...) SYNCLAB_WRAP_VERSION(name, nullptr, how, __VA_ARGS__)
#define SYNCLAB_WRAP_VERSION(name, version, how, ...)                                            \
  static synclab::races::Next next_of_##name{#name, version};                                    \
  __attribute__((constructor)) static void look_up_##name() { next_of_##name.as<void*>(); }      \
  long guarded_##name(std::size_t, std::size_t, std::size_t, std::size_t, std::size_t,           \
                      std::size_t) __asm__(#name);                                               \
  long guarded_##name(std::size_t a, std::size_t b, std::size_t c, std::size_t d, std::size_t e, \
                      std::size_t f) {                                                           \
    return how(next_of_##name, {a, b, c, d, e, f}, __VA_ARGS__);                                 \
  }
