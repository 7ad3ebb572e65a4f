// The real driver: its functions, and the few of its constants that are needed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "calls.hpp"

#define SYNCLAB_EXPORT extern "C" __attribute__((visibility("default")))

namespace synclab::exec {

using Word = std::uintptr_t;
using Result = int;

// From cuda.h, against which a test checks them.
inline constexpr Result kSuccess = 0;
inline constexpr Result kNotReady = 600;
inline constexpr Result kNotSupported = 801;
inline constexpr unsigned kModeBits = 7, kSpin = 1, kYield = 2, kBlocking = 4;
inline constexpr unsigned kBlockingEvent = 1;
inline constexpr unsigned kPolicyAttribute = 3, kPolicySpin = 2, kPolicyYield = 3,
                          kPolicyBlocking = 4;

enum class Id : std::uint8_t {
#define SYNCLAB_ID(name, count, handler) name,
  SYNCLAB_CALLS(SYNCLAB_ID)
#undef SYNCLAB_ID
  // These are only called.
  cuDeviceGetCount,
  cuCtxGetCurrent,
  cuCtxGetDevice,
  end,
};

// Whether the program has loaded the driver. It is looked up from then on.
bool find_driver();
bool has_found_driver();
bool is_in_driver(const void* code);

// Loads the driver if need be. Null if it lacks that function.
void* address_of(Id id);

// Calls one of the driver's functions.
struct Real {
  Id id;

  template <typename... Arguments>
  Result operator()(Arguments... arguments) const {
    const auto function = reinterpret_cast<Result (*)(Arguments...)>(address_of(id));
    return function != nullptr ? function(arguments...) : kNotSupported;
  }
};

template <typename T>
T* pointer(Word word) {
  return reinterpret_cast<T*>(word);  // NOLINT(performance-no-int-to-ptr): it was passed as one.
}

// This library's function in place of the driver's at `address`, or else `address` itself.
void* swapped(void* address);
// Whether it is one of this library's functions, and no driver that is loaded has it.
bool has_nothing_behind(const void* address);

// The C library's dlsym.
void* look_up(void* handle, const char* name);

}  // namespace synclab::exec
