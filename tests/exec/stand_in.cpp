// Each thread has one stream of its own, whatever handle it names.
#include "stand_in.hpp"

#include <sched.h>

#include <chrono>
#include <cstdlib>
#include <ctime>
#include <list>
#include <string>

#include "how_it_waits.hpp"

struct CUctx_st {
  std::atomic<unsigned> flags{0};
};

namespace {

using Clock = std::chrono::steady_clock;

double thread_cpu_s() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

struct Launch {
  CUfunction kernel;
  Clock::time_point end;
  long last_sleep = kernel->until_sleeps > 0 ? sleeps() + kernel->until_sleeps : 0;
  double last_cpu_s = kernel->until_sleeps > 0 ? thread_cpu_s() + 0.2 : 0;

  [[nodiscard]] bool has_ended() const {
    return Clock::now() >= end && kernel->open &&
           (last_sleep == 0 || sleeps() >= last_sleep || thread_cpu_s() >= last_cpu_s);
  }
};

CUctx_st primary;
thread_local CUcontext current = &primary;
thread_local std::list<Launch> queue;
thread_local CUresult sticky = CUDA_SUCCESS;
thread_local Seen seen;
thread_local CUsynchronizationPolicy policy = CU_SYNC_POLICY_AUTO;

std::size_t look() {
  ++seen.looks;
  while (!queue.empty() && queue.front().has_ended()) {
    sticky = sticky != CUDA_SUCCESS ? sticky : queue.front().kernel->outcome;
    queue.pop_front();
  }
  return queue.size();
}

CUresult wait_until_fewer_than(std::size_t count, bool yields) {
  const auto deadline = Clock::now() + std::chrono::seconds(30);
  while (look() >= count) {
    if (Clock::now() > deadline) {
      return CUDA_ERROR_TIMEOUT;
    }
    if (yields) {
      sched_yield();
    }
  }
  return sticky;
}

CUresult wait() {
  ++seen.waits;
  return current == nullptr ? CUDA_ERROR_CONTEXT_IS_DESTROYED
                            : wait_until_fewer_than(1, stand_in_mode() == CU_CTX_SCHED_YIELD);
}

CUresult set(CUcontext context, unsigned flags) {
  const unsigned mode = flags & CU_CTX_SCHED_MASK;
  if ((mode & (mode - 1)) != 0) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  context->flags = flags;
  return CUDA_SUCCESS;
}

template <typename T, typename Value>
CUresult give(T* place, Value value) {
  *place = value;
  return CUDA_SUCCESS;
}

}  // namespace

extern "C" {

Seen* stand_in_seen() { return &seen; }
unsigned stand_in_mode() { return current->flags & CU_CTX_SCHED_MASK; }
int stand_in_policy() { return policy; }

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuCtxGetDevice(CUdevice* device) { return give(device, 0); }
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, current); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return give(context, current = &primary);
}
CUresult cuDevicePrimaryCtxReset(CUdevice) { return set(&primary, 0); }
CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return device == 0 ? set(&primary, flags) : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned* flags, int* active) {
  *active = 1;
  return give(flags, primary.flags.load());
}
CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams*, unsigned flags, CUdevice) {
  return set(*context = current = new CUctx_st, flags);
}
CUresult cuCtxDestroy(CUcontext context) {
  delete context;
  return give(&current, nullptr);
}
CUresult cuCtxSetFlags(unsigned flags) { return set(current, flags); }
CUresult cuCtxGetFlags(unsigned* flags) { return give(flags, current->flags.load()); }
CUresult cuEventCreate(CUevent*, unsigned flags) { return give(&seen.event_flags, flags); }
CUresult cuStreamSetAttribute(CUstream, CUstreamAttrID, const CUstreamAttrValue* value) {
  return give(&policy, value->syncPolicy);
}
CUresult cuStreamGetAttribute(CUstream, CUstreamAttrID, CUstreamAttrValue* value) {
  return give(&value->syncPolicy, policy);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned a, unsigned b, unsigned c, unsigned d,
                        unsigned e, unsigned f, unsigned g, CUstream stream, void** arguments,
                        void** extra) {
  seen.launch_checksum = 0;
  for (const unsigned long part : {a, b, c, d, e, f, g}) {
    seen.launch_checksum = 10 * seen.launch_checksum + part;
  }
  seen.launch_checksum +=
      (stream == CU_STREAM_LEGACY && arguments != nullptr && extra == arguments + 1) ? 0 : 1;
  const CUresult status = wait_until_fewer_than(kQueueDepth, true);
  const auto begin = std::max(Clock::now(), queue.empty() ? Clock::time_point() : queue.back().end);
  queue.push_back({kernel, begin + std::chrono::microseconds(kernel->microseconds)});
  static const bool kBlocks = std::getenv("CUDA_LAUNCH_BLOCKING") != nullptr;
  return kBlocks ? wait() : status;
}

CUresult cuStreamQuery(CUstream) { return look() > 0 ? CUDA_ERROR_NOT_READY : sticky; }
CUresult cuStreamSynchronize(CUstream) { return wait(); }
CUresult cuStreamSynchronize_ptsz(CUstream) {
  ++seen.per_thread_calls;
  return wait();
}
CUresult cuEventSynchronize(CUevent) { return wait(); }
CUresult cuCtxSynchronize() { return wait(); }
CUresult cuMemcpyDtoHAsync(void*, CUdeviceptr, size_t bytes, CUstream) {
  return bytes > 0 ? wait() : CUDA_SUCCESS;
}
CUresult cuMemFree(CUdeviceptr) { return wait(); }
CUresult cuModuleUnload(CUmodule) {
  return wait();
}  // One that synclab does not stand in front of.

CUresult cuGetProcAddress(const char* name, void** found, int, cuuint64_t flags,
                          CUdriverProcAddressQueryResult*) {
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  *found = nullptr;
  if (name == std::string("cuStreamSynchronize")) {
    *found = reinterpret_cast<void*>(per_thread ? cuStreamSynchronize_ptsz : cuStreamSynchronize);
  } else if (name == std::string("cuGetProcAddress")) {
    *found = reinterpret_cast<void*>(cuGetProcAddress);
  }
  return *found != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
}
