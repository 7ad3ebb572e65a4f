#include "stand_in.hpp"

#include <cupti.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <mutex>
#include <thread>
#include <utility>

namespace {

// Nothing here has a destructor, since the profiler still calls it at exit.
std::atomic<CUpti_CallbackFunc> subscriber;
std::array<std::atomic<bool>, CUPTI_DRIVER_TRACE_CBID_SIZE> enabled;
std::atomic<bool> watches_runtime;
std::atomic<bool> spins;
std::atomic<bool> traces;
std::atomic<bool> traces_graphs;
std::atomic<std::uint32_t> correlation;
std::atomic<int> lost_records;
std::atomic<int> failure;
thread_local bool loads_next;

std::mutex mutex;
CUpti_BuffersCallbackRequestFunc ask_for_buffer;
CUpti_BuffersCallbackCompleteFunc return_buffer;
std::uint8_t* buffer;
std::size_t buffer_size;
std::size_t buffer_used;
std::uint64_t busy_until;
std::uint64_t traced_until;
constexpr CUpti_CallbackId kRuntimeLaunch = CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000;
constexpr std::size_t kRecord = sizeof(CUpti_ActivityKernel10);

std::uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

std::uint64_t end_of_work() {
  const std::scoped_lock lock(mutex);
  return busy_until;
}

void wait_until_idle() {
  const std::uint64_t end = end_of_work();
  for (std::uint64_t time = now(); time < end; time = now()) {
    if (!spins && end - time > 100'000) {
      std::this_thread::sleep_for(std::chrono::nanoseconds(end - time));
    }
  }
}

template <typename Record>
void queue(Record record, long nanoseconds, bool is_traced = traces) {
  const std::scoped_lock lock(mutex);
  record.start = std::max(now() + 1000, busy_until);
  record.end = busy_until = record.start + nanoseconds;
  record.streamId = 7;
  if (is_traced && buffer != nullptr && buffer_used + kRecord > buffer_size) {
    return_buffer(nullptr, 0, std::exchange(buffer, nullptr), buffer_size, buffer_used);
  }
  if (is_traced && buffer == nullptr) {
    std::size_t most = 0;
    ask_for_buffer(&buffer, &buffer_size, &most);
    buffer_used = 0;
  }
  if (is_traced && buffer != nullptr) {
    std::memcpy(buffer + buffer_used, &record, sizeof(record));
    buffer_used += kRecord;
    traced_until = busy_until;
  }
  lost_records += is_traced && buffer == nullptr ? 1 : 0;
}

void queue_kernel(std::uint32_t number, long microseconds) {
  CUpti_ActivityKernel10 record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = "_Z5relaxPf";
  record.correlationId = number;
  queue(record, 1000 * microseconds);
}

template <typename Body>
CUresult call(CUpti_CallbackId id, const void* arguments, Body body) {
  auto result = static_cast<CUresult>(failure.load());
  CUpti_CallbackData data{};
  data.functionParams = arguments;
  data.functionReturnValue = &result;
  data.correlationId = ++correlation;
  const auto tell = [&](CUpti_ApiCallbackSite site) {
    data.callbackSite = site;
    if (enabled[id]) {
      subscriber.load()(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    }
  };
  tell(CUPTI_API_ENTER);
  body(data.correlationId, result);
  tell(CUPTI_API_EXIT);
  return result;
}

void call_on_stream(CUpti_CallbackId id, long stream, int wanted) {
  call(id, &stream, [wanted](auto, CUresult& result) { result = static_cast<CUresult>(wanted); });
}

}  // namespace

void stand_in_init() {
  if (const char* path = std::getenv("CUDA_INJECTION64_PATH")) {
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the driver loads it just so.
    if (void* library = dlopen(path, RTLD_NOW)) {
      reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
    }
  }
}

void stand_in_launch(long microseconds) {
  call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, nullptr, [&](std::uint32_t number, CUresult&) {
    if (std::exchange(loads_next, false) && subscriber != nullptr) {
      wait_until_idle();
      subscriber.load()(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, {});
    }
    queue_kernel(number, microseconds);
  });
}

void stand_in_launch_graph(long microseconds) {
  call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, nullptr, [&](std::uint32_t number, CUresult&) {
    for (const std::uint64_t end = now() + 30'000; now() < end;) {  // CUPTI's cost.
    }
    if (traces_graphs) {
      CUpti_ActivityGraphTrace2 record{};
      record.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE;
      record.correlationId = number;
      queue(record, 1000 * microseconds, true);
    } else {
      queue_kernel(number, microseconds);
    }
  });
}

void stand_in_synchronize() {
  const long stream = 0;
  call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize_ptsz, &stream,
       [](auto, auto&) { wait_until_idle(); });
}

void stand_in_spin() { spins = true; }

void stand_in_copy(long bytes) {
  const cuMemcpyHtoDAsync_v2_params arguments{0, nullptr, static_cast<std::size_t>(bytes), nullptr};
  call(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2, &arguments, [&](std::uint32_t number, auto&) {
    CUpti_ActivityMemcpy6 record{};
    record.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
    record.srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    record.correlationId = number;
    queue(record, bytes / 8);
    wait_until_idle();
  });
}

void stand_in_free() {
  call(CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2, nullptr, [](auto, auto&) { wait_until_idle(); });
}

int stand_in_query() {
  return call(CUPTI_DRIVER_TRACE_CBID_cuStreamQuery, nullptr, [](auto, CUresult& result) {
    result = now() < end_of_work() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
  });
}

void stand_in_begin_capture(long stream, int result) {
  call_on_stream(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz, stream, result);
}

void stand_in_end_capture(long stream, int result) {
  call_on_stream(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz, stream, result);
}

void stand_in_synchronize_stream(long stream) {
  call_on_stream(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize_ptsz, stream, 0);
}

void stand_in_destroy_stream(long stream) {
  call_on_stream(CUPTI_DRIVER_TRACE_CBID_cuStreamDestroy_v2, stream, 0);
}

void stand_in_load_at_next_launch() { loads_next = true; }

void stand_in_fail(int error) { failure = error; }

void stand_in_refuse_launch(int error) {
  CUpti_CallbackData data{};
  data.callbackSite = CUPTI_API_EXIT;
  data.functionReturnValue = &error;
  if (watches_runtime) {
    subscriber.load()(nullptr, CUPTI_CB_DOMAIN_RUNTIME_API, kRuntimeLaunch, &data);
  }
}

void stand_in_profile(int on) {
  call(on != 0 ? CUPTI_DRIVER_TRACE_CBID_cuProfilerStart : CUPTI_DRIVER_TRACE_CBID_cuProfilerStop,
       nullptr, [](auto, auto&) {});
}

void stand_in_push_range(const char* name) { nvtxRangePushA(name); }

void stand_in_pop_range() { nvtxRangePop(); }

void stand_in_registered_range(const char* name) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("stand-in");
  nvtxEventAttributes_t event{};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, name);
  nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
}

int stand_in_lost_records() { return lost_records; }

int stand_in_subscribe() {
  return cuptiSubscribe(
      nullptr, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
}

void stand_in_take_records() {
  cuptiActivityRegisterCallbacks(
      [](std::uint8_t** given, std::size_t* size, std::size_t*) {
        *given = nullptr;
        *size = 0;
      },
      [](CUcontext, std::uint32_t, std::uint8_t*, std::size_t, std::size_t) {});
}

int stand_in_is_tracing() { return traces ? 1 : 0; }

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback,
                           void* /*user*/) {
  CUpti_CallbackFunc none = nullptr;
  const bool is_first = subscriber.compare_exchange_strong(none, callback);
  return is_first ? CUPTI_SUCCESS : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiEnableCallback(std::uint32_t on, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    enabled.at(id) = on != 0;
  } else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API && id == kRuntimeLaunch) {
    watches_runtime = on != 0;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
    *name = id == kRuntimeLaunch ? "cudaLaunchKernel_v7000" : "cudaOther";
    return CUPTI_SUCCESS;
  }
#define NAMED(call)                           \
  if (id == CUPTI_DRIVER_TRACE_CBID_##call) { \
    *name = #call;                            \
    return CUPTI_SUCCESS;                     \
  }
  NAMED(cuLaunchKernel)
  NAMED(cuGraphLaunch)
  NAMED(cuStreamSynchronize_ptsz)
  NAMED(cuMemcpyHtoDAsync_v2)
  NAMED(cuMemFree_v2)
  NAMED(cuStreamQuery)
  NAMED(cuStreamBeginCapture_v2_ptsz)
  NAMED(cuStreamEndCapture_ptsz)
  NAMED(cuStreamDestroy_v2)
  NAMED(cuProfilerStart)
  NAMED(cuProfilerStop)
  return CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = std::getenv("STAND_IN_FOR_CUPTI_12") != nullptr ? 28 : CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* time) {
  *time = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream /*stream*/,
                               std::uint8_t /*per_thread*/, std::uint32_t* /*id*/) {
  return CUPTI_ERROR_INVALID_STREAM;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc ask,
                                           CUpti_BuffersCallbackCompleteFunc give_back) {
  const std::scoped_lock lock(mutex);
  ask_for_buffer = ask;
  return_buffer = give_back;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE && correlation > 0) {
    std::abort();  // As CUPTI 13.0 does, at the launch of a graph that is older.
  }
  (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE ? traces_graphs : traces) = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE ? traces_graphs : traces) = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flags) {
  const std::scoped_lock lock(mutex);
  if (buffer != nullptr && (flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED || now() >= traced_until)) {
    return_buffer(nullptr, 0, std::exchange(buffer, nullptr), buffer_size, buffer_used);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* first, std::size_t used,
                                       CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? first : reinterpret_cast<std::uint8_t*>(*record) + kRecord;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < first + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
