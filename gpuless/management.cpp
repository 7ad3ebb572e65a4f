// The device as a whole, and errors.
#include <utility>

#include "device.hpp"

using namespace gpuless;

namespace {

struct Error {
  cudaError_t code;
  const char* name;
  const char* text;
};

// Those that this runtime returns.
constexpr Error kErrors[] = {
    {cudaSuccess, "cudaSuccess", "no error"},
    {cudaErrorInvalidValue, "cudaErrorInvalidValue", "invalid argument"},
    {cudaErrorMemoryAllocation, "cudaErrorMemoryAllocation", "out of memory"},
    {cudaErrorInvalidMemcpyDirection, "cudaErrorInvalidMemcpyDirection", "no such kind of copy"},
    {cudaErrorInvalidDevice, "cudaErrorInvalidDevice", "no such device"},
    {cudaErrorInvalidResourceHandle, "cudaErrorInvalidResourceHandle", "unusable stream or event"},
    {cudaErrorIllegalState, "cudaErrorIllegalState", "the stream is in the wrong state"},
    {cudaErrorNotReady, "cudaErrorNotReady", "the work has not finished"},
    {cudaErrorIllegalAddress, "cudaErrorIllegalAddress", "a kernel used memory out of its reach"},
    {cudaErrorHostMemoryAlreadyRegistered, "cudaErrorHostMemoryAlreadyRegistered",
     "the memory is pinned already"},
    {cudaErrorHostMemoryNotRegistered, "cudaErrorHostMemoryNotRegistered",
     "the memory was not registered"},
    {cudaErrorNotPermitted, "cudaErrorNotPermitted", "a host function may not call CUDA"},
    {cudaErrorStreamCaptureUnsupported, "cudaErrorStreamCaptureUnsupported",
     "not allowed during a capture"},
    {cudaErrorStreamCaptureInvalidated, "cudaErrorStreamCaptureInvalidated",
     "an earlier error spoilt the capture"},
    {cudaErrorStreamCaptureImplicit, "cudaErrorStreamCaptureImplicit",
     "the default stream would wait for a stream that is being captured"},
    {cudaErrorStreamCaptureWrongThread, "cudaErrorStreamCaptureWrongThread",
     "another thread began the capture"},
};

Error describe(cudaError_t code) {
  for (const Error& error : kErrors) {
    if (error.code == code) {
      return error;
    }
  }
  return {code, "unrecognized error code", "unrecognized error code"};
}

cudaError_t answer(int* place, int value) {
  return api([&] {
    require(place != nullptr);
    *place = value;
  });
}

}  // namespace

const char* cudaGetErrorName(cudaError_t error) { return describe(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return describe(error).text; }
cudaError_t cudaPeekAtLastError() { return last_error(); }
cudaError_t cudaGetLastError() { return std::exchange(last_error(), cudaSuccess); }

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaSetDevice(int device) {
  return api([&] { require(device == 0, cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api([&] {
    for (int* priority : {least, greatest}) {
      if (priority != nullptr) {
        *priority = 0;
      }
    }
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api([&] {
    const unsigned mode = flags & cudaDeviceScheduleMask;
    require(flags <= cudaDeviceMask && (mode & (mode - 1)) == 0);  // At most one mode.
    device_flags() = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api([&] {
    require(flags != nullptr);
    *flags = device_flags() | cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceSynchronize() { return api(wait_for_device); }
