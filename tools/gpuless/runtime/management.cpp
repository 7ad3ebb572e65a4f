// The device as a whole: what it is, and its settings.
#include <cstdio>
#include <map>

#include "allocation.hpp"
#include "call_log.hpp"
#include "capture.hpp"
#include "events.hpp"
#include "launches.hpp"
#include "limits.hpp"

using namespace gpuless;

namespace {

// An H100's limits, on fewer multiprocessors.
cudaDeviceProp properties() {
  cudaDeviceProp gpu{};
  std::snprintf(gpu.name, sizeof gpu.name, "synclab's GPU-less model");
  gpu.major = 9;
  gpu.totalGlobalMem = kDeviceBytes;
  gpu.totalConstMem = 65536;
  gpu.sharedMemPerBlock = kSharedBytes;
  gpu.sharedMemPerBlockOptin = gpu.sharedMemPerMultiprocessor = kMaxSharedBytes;
  gpu.regsPerBlock = gpu.regsPerMultiprocessor = 65536;
  gpu.warpSize = kWarp;
  gpu.memPitch = INT32_MAX;
  gpu.maxThreadsPerBlock = kMaxThreads;
  gpu.maxThreadsPerMultiProcessor = 2 * kMaxThreads;
  gpu.maxBlocksPerMultiProcessor = 32;
  std::copy_n(kMaxBlock, 3, gpu.maxThreadsDim);
  std::copy_n(kMaxGrid, 3, gpu.maxGridSize);
  gpu.multiProcessorCount = kMultiprocessors;
  gpu.cooperativeLaunch = 1;
  gpu.textureAlignment = kPitch;
  gpu.asyncEngineCount = 2;
  gpu.canMapHostMemory = gpu.concurrentKernels = gpu.unifiedAddressing = gpu.managedMemory = 1;
  gpu.concurrentManagedAccess = gpu.memoryPoolsSupported = gpu.hostRegisterSupported = 1;
#if CUDART_VERSION < 13000
  gpu.deviceOverlap = 1;
  gpu.clockRate = kClockKhz;
#endif
  return gpu;
}

int attribute_of(cudaDeviceAttr attribute) {
  const cudaDeviceProp gpu = properties();
  const std::pair<cudaDeviceAttr, std::size_t> values[] = {
      {cudaDevAttrComputeCapabilityMajor, gpu.major},
      {cudaDevAttrTotalConstantMemory, gpu.totalConstMem},
      {cudaDevAttrMaxSharedMemoryPerBlock, gpu.sharedMemPerBlock},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu.sharedMemPerBlockOptin},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, gpu.sharedMemPerMultiprocessor},
      {cudaDevAttrMaxRegistersPerBlock, gpu.regsPerBlock},
      {cudaDevAttrMaxRegistersPerMultiprocessor, gpu.regsPerMultiprocessor},
      {cudaDevAttrWarpSize, gpu.warpSize},
      {cudaDevAttrMaxPitch, gpu.memPitch},
      {cudaDevAttrMaxThreadsPerBlock, gpu.maxThreadsPerBlock},
      {cudaDevAttrMaxThreadsPerMultiProcessor, gpu.maxThreadsPerMultiProcessor},
      {cudaDevAttrMaxBlocksPerMultiprocessor, gpu.maxBlocksPerMultiProcessor},
      {cudaDevAttrMaxBlockDimX, kMaxBlock[0]},
      {cudaDevAttrMaxBlockDimY, kMaxBlock[1]},
      {cudaDevAttrMaxBlockDimZ, kMaxBlock[2]},
      {cudaDevAttrMaxGridDimX, kMaxGrid[0]},
      {cudaDevAttrMaxGridDimY, kMaxGrid[1]},
      {cudaDevAttrMaxGridDimZ, kMaxGrid[2]},
      {cudaDevAttrMultiProcessorCount, gpu.multiProcessorCount},
      {cudaDevAttrTextureAlignment, gpu.textureAlignment},
      {cudaDevAttrAsyncEngineCount, gpu.asyncEngineCount},
      {cudaDevAttrClockRate, kClockKhz},
      {cudaDevAttrGpuOverlap, 1},
      {cudaDevAttrCooperativeLaunch, 1},
      {cudaDevAttrCanMapHostMemory, 1},
      {cudaDevAttrConcurrentKernels, 1},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrConcurrentManagedAccess, 1},
      {cudaDevAttrMemoryPoolsSupported, 1},
      {cudaDevAttrHostRegisterSupported, 1},
  };
  for (const auto& [known, value] : values) {
    if (known == attribute) {
      return static_cast<int>(value);
    }
  }
  return 0;  // A feature that it lacks, or a speed.
}

template <typename T, typename Value>
cudaError_t answer_for(int device, T* place, Value value, const char* name = __builtin_FUNCTION()) {
  return api(
      [&] {
        require(place != nullptr);
        require(device == 0, cudaErrorInvalidDevice);
        *place = value;
      },
      name);
}

auto& limits() { return the<std::map<cudaLimit, std::size_t>>(); }

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) {
  return answer(device, 0);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* gpu, int device) {
  return answer_for(device, gpu, properties());
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return answer_for(device, value, attribute_of(attribute));
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer_for(device != 0 ? device : peer, can, 0);
}

cudaError_t cudaSetDevice(int device) {
  return api([&] { require(device == 0, cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api([&] {
    answer_if_asked(least, 0);
    answer_if_asked(greatest, 0);
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api([&] {
    const unsigned mode = flags & cudaDeviceScheduleMask;
    require(flags <= cudaDeviceMask && (mode & (mode - 1)) == 0);  // At most one mode.
    device().flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api([&] {
    require(flags != nullptr);
    *flags = device().flags | cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value) {
  return api([&] { limits()[limit] = value; });
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit) {
  return api([&] {
    require(value != nullptr);
    *value = limits()[limit];
  });
}

// These change only speed, or what a profiler records.
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*cache*/) {
  return api([] {});
}
extern "C" cudaError_t cudaProfilerStart() {
  return api([] {});
}
extern "C" cudaError_t cudaProfilerStop() {
  return api([] {});
}

cudaError_t cudaDeviceSynchronize() {
  return api([] {
    for (const Stream& stream : all_streams()) {
      forbid_capture(stream);
    }
    wait(everything(), "for every stream");
  });
}

cudaError_t cudaDeviceReset() {
  api([] { wait(everything(), "for every stream, before it frees everything", Promise::seen); },
      "cudaDeviceReset");
  inspect([] { device().fault = cudaSuccess; });
  return api([] {
    reset_memory();
    reset_events();
    reset_kernel_attributes();
    for (Stream& stream : all_streams()) {
      stream.captured = {};
      stream.reset = stream.reset.value_or(current_call().site);
    }
    device().flags = cudaDeviceScheduleAuto;
  });
}
