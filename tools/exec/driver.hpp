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

// The calls in calls.hpp come first.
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
inline constexpr auto kCallCount = static_cast<std::size_t>(Id::cuDeviceGetCount);

// Whether the program has loaded the driver. It is looked up from then on.
bool find_driver();
bool has_found_driver();

// Null if the driver lacks that function, or has not been found.
void* address_of(Id id);

const char* name_of(Id id);
// Id::end unless it is one of the calls in calls.hpp.
Id call_named(const char* name);

// The driver's names are like cuInit, and unlike cudaMalloc or cublasCreate.
inline bool may_be_the_drivers(const char* name) {
  return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
}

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

// This library's function for one of the calls.
void* entry_point(Id id);
// This library's function in place of the driver's at `address`, or else `address` itself.
void* swapped(void* address);

// The C library's dlsym.
void* look_up(void* handle, const char* name);

}  // namespace synclab::exec
