// The part of NVTX's interface for tools that the profiler uses. A test holds it against NVTX's
// own.
#pragma once

#include <cstddef>

namespace synclab::profiler::nvtx {

inline constexpr unsigned kCallbacks = 1, kCore = 1, kDomains = 5;
inline constexpr unsigned kStartEx = 4, kStartA = 5, kEnd = 7, kPushEx = 8, kPushA = 9, kPushW = 10,
                          kPop = 11;
inline constexpr unsigned kDomainStartEx = 2, kDomainEnd = 3, kDomainPushEx = 4, kDomainPop = 5,
                          kDomainRegisterA = 10;

// In an event's attributes.
inline constexpr std::size_t kMessageType = 32, kMessage = 40;
inline constexpr int kAscii = 1, kRegistered = 3;

using Function = void (*)();
struct Callbacks {
  std::size_t size;
  int (*table_of)(unsigned module, Function*** table, unsigned* size);
};

}  // namespace synclab::profiler::nvtx
