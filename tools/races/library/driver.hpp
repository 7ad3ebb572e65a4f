// The library's own calls to the driver, and the program's call that is under way.
#pragma once

#include <cuda.h>
#include <dlfcn.h>
#include <sanitizer.h>

#include <string_view>

#include "streams.hpp"

// cuda.h's macros give each name its version.
#define SYNCLAB_NAME(function) #function
#define SYNCLAB_DRIVER(function)                                                                  \
  ([] {                                                                                           \
    static void* const kFound = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), SYNCLAB_NAME(function)); \
    return reinterpret_cast<decltype(&(function))>(kFound);                                       \
  }())

namespace synclab::races {

struct Call {
  const char* name = "";
  const void* arguments = nullptr;
  CUcontext context = nullptr;
  CUstream handle = nullptr;  // Of its stream. A thread's own default stream is named as that.
  Stream* stream = nullptr;   // Null if it has none, or while that is being captured.
  VectorClock awaited{};      // What a wait is for, as it begins.

  // The arguments lie as a structure of them would.
  template <typename Arguments>
  [[nodiscard]] const Arguments& as() const {
    return *static_cast<const Arguments*>(arguments);
  }
  [[nodiscard]] bool is(std::string_view start) const {
    return std::string_view(name).substr(0, start.size()) == start;
  }
  [[nodiscard]] bool is_async() const {
    return std::string_view(name).find("Async") != std::string_view::npos;
  }
};

// Null outside the calls that are watched.
inline thread_local Call* current_call = nullptr;

}  // namespace synclab::races
