#include "calls.hpp"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "../../shared/bits.hpp"
#include "copies.hpp"
#include "graphs.hpp"
#include "kernels.hpp"
#include "memory.hpp"
#include "sites.hpp"
#include "waits.hpp"

namespace synclab::races {
namespace {

using Handler = void (*)(Call&);

// Where a call has its stream: an offset in its arguments, or one of these.
constexpr int kNoStream = -1, kDefaultStream = -2, kInConfig = -3;
constexpr std::size_t kMaxQueued = 100'000;

struct Watched {
  std::string_view name;  // Without its version and _ptsz. With a *, the start of many.
  int stream;
  Handler before = nullptr, after = nullptr, failed = nullptr;
};

void end_stream(Call& call) {
  const bool is_new = !call.is("cuStreamDestroy");  // Its handle may be one that a reset ended.
  Locked()->streams.destroy({is_new ? *call.as<std::uintptr_t*>() : call.as<std::uintptr_t>(), 0});
}

void unseen(const Call& call, const char* reason) {
  const Site site = site_here();
  Locked()->findings.not_seen(reason, site, call.name);
}
void unseen_texture(Call& call) { unseen(call, "texture"); }
void unseen_process(Call& call) { unseen(call, "other_process"); }
void unseen_copy(Call& call) { unseen(call, "copy"); }

// The first that fits counts. tests/races holds the offsets against the Sanitizer's own header.
constexpr Watched kWatched[] = {
    // NOLINT(modernize-avoid-c-arrays): its length follows.
    {"cuLaunchKernel", 40, before_launch, after_launch},
    {"cuLaunchCooperativeKernel", 40, before_launch, after_launch},
    {"cuLaunchKernelEx", kInConfig, before_launch, after_launch},
    {"cuGraphLaunch", 8, before_graph_launch, after_graph_launch, after_failed_graph_launch},
    {"cuGraphAddDependencies", kNoStream},
    {"cuGraphAdd*", kNoStream, nullptr, after_add_node},
    {"cuGraphDestroy", kNoStream, before_graph_destroy},
    {"cuLaunchHostFunc", 0, before_host_function, nullptr, after_failed_host_function},
    {"cuStreamAddCallback", 0, before_host_function, nullptr, after_failed_host_function},

    {"cuMemcpyAsync", 24, before_transfer, after_transfer},
    {"cuMemcpyHtoDAsync", 24, before_transfer, after_transfer},
    {"cuMemcpyDtoHAsync", 24, before_transfer, after_transfer},
    {"cuMemcpyDtoDAsync", 24, before_transfer, after_transfer},
    {"cuMemcpyHtoAAsync", 32, before_transfer, after_transfer},
    {"cuMemcpyAtoHAsync", 32, before_transfer, after_transfer},
    {"cuMemcpyPeerAsync", 40, before_transfer, after_transfer},
    {"cuMemcpy2DAsync", 8, before_transfer, after_transfer},
    {"cuMemcpy3DAsync", 8, before_transfer, after_transfer},
    {"cuMemcpy3DPeerAsync", 8, before_transfer, after_transfer},
    {"cuMemcpyBatchAsync_v2", 56, nullptr, after_batch},
    {"cuMemcpyBatchAsync", 64, nullptr, after_batch},
    {"cuMemsetD8Async", 24, before_transfer, after_transfer},
    {"cuMemsetD16Async", 24, before_transfer, after_transfer},
    {"cuMemsetD32Async", 24, before_transfer, after_transfer},
    {"cuMemsetD2D8Async", 40, before_transfer, after_transfer},
    {"cuMemsetD2D16Async", 40, before_transfer, after_transfer},
    {"cuMemsetD2D32Async", 40, before_transfer, after_transfer},
    {"cuMemcpy3DBatchAsync", kNoStream, nullptr, unseen_copy},
    {"cuMemcpyWithAttributesAsync", kNoStream, nullptr, unseen_copy},
    {"cuMemcpy3DWithAttributesAsync", kNoStream, nullptr, unseen_copy},
    {"cuMemcpy*", kDefaultStream, before_transfer, after_transfer},
    {"cuMemset*", kDefaultStream, before_transfer, after_transfer},

    {"cuMemAllocAsync", 16, nullptr, after_allocate_async},
    {"cuMemAllocFromPoolAsync", 24, nullptr, after_allocate_async},
    {"cuMemFreeAsync", 8, before_free_async},
    {"cuMemFree", kNoStream, before_free},
    {"cuMemFreeHost", kNoStream, before_free},
    {"cuMemHostUnregister", kNoStream, before_free},
    {"cuMemHostAlloc", kNoStream},
    {"cuMemAllocHost", kNoStream},
    {"cuMemHostRegister", kNoStream},

    {"cuEventRecord", 8, nullptr, after_event_record},
    {"cuEventRecordWithFlags", 8, nullptr, after_event_record},
    {"cuEventDestroy", kNoStream, before_event_destroy},
    {"cuStreamWaitEvent", 0, nullptr, after_stream_wait},
    {"cuCtxRecordEvent", kNoStream, nullptr, after_context_record},
    {"cuGreenCtxRecordEvent", kNoStream, nullptr, after_context_record},
    {"cuCtxWaitEvent", kNoStream, nullptr, after_context_wait},
    {"cuGreenCtxWaitEvent", kNoStream, nullptr, after_context_wait},
    {"cuStreamSynchronize", 0, before_stream_sync, after_sync},
    {"cuEventSynchronize", kNoStream, before_event_sync, after_sync},
    {"cuCtxSynchronize", kNoStream, before_context_sync, after_sync},
    {"cuEventElapsedTime", kNoStream, before_elapsed_time, after_sync},
    {"cuStreamQuery", 0, before_stream_sync, after_query},
    {"cuEventQuery", kNoStream, before_event_sync, after_query},
    {"cuStreamWaitValue*", 0, nullptr, after_value_call},
    {"cuStreamWriteValue*", 0, nullptr, after_value_call},
    {"cuStreamBatchMemOp", 0, nullptr, after_value_batch},
    {"cuStreamCreate*", kNoStream, nullptr, end_stream},
    {"cuStreamDestroy", kNoStream, end_stream},

    {"cuTexObjectCreate", kNoStream, nullptr, unseen_texture},
    {"cuSurfObjectCreate", kNoStream, nullptr, unseen_texture},
    {"cuIpcOpen*", kNoStream, nullptr, unseen_process},
    {"cuMemImportFromShareableHandle", kNoStream, nullptr, unseen_process},
    {"cuMemPoolImportPointer", kNoStream, nullptr, unseen_process},
    {"cuImportExternal*", kNoStream, nullptr, unseen_process},
};
constexpr Watched kUnwatched{"", kNoStream};

const Watched& watched_as(std::string_view name) {
  for (const Watched& watched : kWatched) {
    const bool is_start = watched.name.back() == '*';
    const std::string_view start = watched.name.substr(0, watched.name.size() - (is_start ? 1 : 0));
    if (name.substr(0, start.size()) == start &&
        (is_start || name.size() == start.size() || name[start.size()] == '_')) {
      return watched;
    }
  }
  return kUnwatched;
}

// NOLINTBEGIN(performance-no-int-to-ptr): cuda.h's names for the default streams are numbers.
CUstream handle_of(const Call& call, int where) {
  CUstream handle = where == kInConfig ? call.as<const CUlaunchConfig*>()->hStream
                    : where >= 0       ? field<CUstream>(call.arguments, where)
                                       : nullptr;
  const bool is_per_thread = std::string_view(call.name).find("_pt") != std::string_view::npos;
  return handle != nullptr ? handle : is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

// A thread's own default streams end with it. Unlike a thread_local's destructor, a key's runs
// late, and not in exit().
void end_with_thread(Streams::Handle handle) {
  using Handles = std::vector<Streams::Handle>;
  static const pthread_key_t kKey = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void* kept) {
      const std::unique_ptr<Handles> handles(static_cast<Handles*>(kept));
      for (const Streams::Handle& each : *handles) {
        Locked()->streams.destroy(each);
      }
    });
    return key;
  }();
  auto* handles = static_cast<Handles*>(pthread_getspecific(kKey));
  handles = handles != nullptr ? handles : new Handles;
  handles->push_back(handle);
  pthread_setspecific(kKey, handles);
}

// Null while it is being captured, or if the driver does not know it.
Stream* stream_of(CUstream handle) {
  auto status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (SYNCLAB_DRIVER(cuStreamIsCapturing)(handle, &status) != CUDA_SUCCESS ||
      status != CU_STREAM_CAPTURE_STATUS_NONE) {
    return nullptr;
  }
  Streams::Handle key{reinterpret_cast<std::uintptr_t>(handle), 0};
  CUdevice device = 0;
  const bool is_default = handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
  if (is_default) {
    SYNCLAB_DRIVER(cuCtxGetDevice_v2)(&device, nullptr);
    key.second = std::int64_t{handle == CU_STREAM_LEGACY ? 0 : gettid()} * 65536 + device;
  }
  if (Stream* stream = Locked()->streams.find(key)) {
    return stream;
  }
  if (handle == CU_STREAM_PER_THREAD) {
    end_with_thread(key);
  }
  unsigned flags = 0;
  if (!is_default) {
    SYNCLAB_DRIVER(cuStreamGetFlags)(handle, &flags);
    SYNCLAB_DRIVER(cuStreamGetDevice)(handle, &device);
  }
  const StreamKind kind = handle == CU_STREAM_LEGACY              ? StreamKind::legacy
                          : (flags & CU_STREAM_NON_BLOCKING) != 0 ? StreamKind::non_blocking
                                                                  : StreamKind::blocking;
  const Locked state;
  Stream& stream = state->streams.add(key, kind, device);
  state->findings.add_stream(stream.number, kind, key.first);
  return &stream;
}
// NOLINTEND(performance-no-int-to-ptr)

void begin(const Watched& watched, const Sanitizer_CallbackData& data) {
  if (Locked()->queue.size() > kMaxQueued) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));  // Let the checker catch up.
  }
  Call& call = *(current_call = new Call{data.functionName, data.functionParams, data.context});
  if (watched.stream != kNoStream) {
    call.handle = handle_of(call, watched.stream);
    call.stream = stream_of(call.handle);
  }
  if (watched.before != nullptr && (watched.stream == kNoStream || call.stream != nullptr)) {
    watched.before(call);
  }
}

void end(const Watched& watched, bool succeeded) {
  const std::unique_ptr<Call> call(current_call);
  const bool is_captured = watched.stream != kNoStream && call->stream == nullptr;
  const Handler handler = is_captured ? (succeeded ? after_captured : nullptr)
                          : succeeded ? watched.after
                                      : watched.failed;
  if (handler != nullptr) {
    handler(*call);
  }
  current_call = nullptr;
}

}  // namespace

void on_driver_call(Sanitizer_CallbackId id, const Sanitizer_CallbackData& data) {
  static std::array<std::atomic<const Watched*>, 4096> by_id;
  auto& known = by_id[id % by_id.size()];
  if (known == nullptr) {
    known = &watched_as(data.functionName);
  }
  const Watched& watched = *known;
  if (&watched == &kUnwatched) {
    return;
  }
  if (data.callbackSite == SANITIZER_API_ENTER && current_call == nullptr) {
    begin(watched, data);
  } else if (data.callbackSite == SANITIZER_API_EXIT && current_call != nullptr &&
             std::string_view(current_call->name) == data.functionName) {
    end(watched, *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS);
  }
}

}  // namespace synclab::races
