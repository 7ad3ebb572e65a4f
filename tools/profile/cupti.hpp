// The part of CUPTI that the profiler uses. It is declared here, so that this builds with no CUDA
// headers and one build serves CUDA 12 and 13. A test holds every number against both versions'
// own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "../shared/bits.hpp"

namespace synclab::profiler::cupti {

using Result = int;
inline constexpr Result kSuccess = 0, kHasSubscriber = 39;
inline constexpr std::uint32_t kVersion13 = 130000;

inline constexpr unsigned kDriverDomain = 1, kRuntimeDomain = 2, kResourceDomain = 3;
inline constexpr unsigned kModuleLoaded = 6, kProfilerStart = 171, kProfilerStop = 172;
inline constexpr unsigned kEnter = 0;

struct CallbackData {
  unsigned site;
  const char* function;
  const void* arguments;
  const int* result;
  const char* symbol;
  void* context;
  std::uint32_t context_id;
  std::uint64_t* correlation_data;
  std::uint32_t correlation;
};

// A kind of activity record, and where its fields are. Later versions of a record only add to it.
struct Activity {
  unsigned kind;
  std::size_t start, end, device, stream, correlation;
};
inline constexpr Activity kCopy{1, 16, 24, 32, 40, 44};
inline constexpr Activity kMemset{2, 16, 24, 32, 40, 44};
inline constexpr Activity kKernel{10, 16, 24, 40, 48, 92};
inline constexpr Activity kGraph{51, 8, 16, 24, 36, 4};
inline constexpr std::size_t kKernelName = 104, kCopySource = 5, kCopyTarget = 6;
inline constexpr int kGraphBytes = 56;
inline constexpr std::uint8_t kPageable = 1;
inline constexpr unsigned kForcedFlush = 1;

// Where an argument is, in the arguments of the driver's calls.
inline constexpr std::size_t kCopyBytes = 16, kPrimaryFlags = 4, kStreamFlags = 8;
inline constexpr std::size_t kContextFlagsV2 = 8, kContextFlagsV3 = 20, kContextFlagsV4 = 16;
inline constexpr unsigned kBlockingSync = 4, kNonBlockingStream = 1;
inline constexpr std::int64_t kPerThreadStream = 2;

// What the driver's calls return.
inline constexpr int kInvalidValue = 1, kNotReady = 600, kWrongThread = 908;

using Callback = void (*)(void* user, unsigned domain, unsigned id, const void* data);
using BufferRequest = void (*)(std::uint8_t** buffer, std::size_t* size, std::size_t* most);
using BufferReturn = void (*)(void* context, std::uint32_t stream, std::uint8_t* buffer,
                              std::size_t size, std::size_t used);

// Each is CUPTI's function of that name, less "cupti".
struct Functions {
  Result (*Subscribe)(void** subscriber, Callback callback, void* user);
  Result (*EnableCallback)(unsigned enable, void* subscriber, unsigned domain, unsigned id);
  Result (*GetCallbackName)(unsigned domain, unsigned id, const char** name);
  Result (*GetVersion)(std::uint32_t* version);
  Result (*GetTimestamp)(std::uint64_t* ns);
  Result (*GetStreamIdEx)(void* context, void* stream, std::uint8_t per_thread, std::uint32_t* id);
  Result (*ActivityRegisterCallbacks)(BufferRequest request, BufferReturn give_back);
  Result (*ActivityEnable)(unsigned kind);
  Result (*ActivityDisable)(unsigned kind);
  Result (*ActivityFlushAll)(unsigned flags);
  Result (*ActivityGetNextRecord)(std::uint8_t* buffer, std::size_t used, void** record);
  void* subscriber;
};
inline Functions api{};

inline constexpr Result kNotFound = -1;

// Finds CUPTI, fills `api` and subscribes.
Result subscribe(Callback callback);

}  // namespace synclab::profiler::cupti
