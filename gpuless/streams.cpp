// Streams, and what orders them: events and host functions.
#include <mutex>
#include <set>

#include "device.hpp"
#include "verdict.hpp"

using namespace gpuless;

// What a cudaEvent_t points to.
struct CUevent_st {
  unsigned flags;
  Ops marker{};  // Empty until it is recorded.
};

namespace {

auto& events() { return the<std::set<cudaEvent_t>>(); }

// The driver may run all streams' host functions on one thread, so an answer must not need more.
std::mutex g_host_functions;

CUevent_st& find_event(cudaEvent_t event) {
  require(events().count(event) != 0, cudaErrorInvalidResourceHandle);
  return *event;
}

Stream& uncaptured(cudaStream_t handle, const char* call) {
  Stream& stream = find_stream(handle);
  if (stream.capture) {
    harness::unsupported(call);
  }
  return stream;
}

}  // namespace

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api([&] {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = &new_stream(flags);
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

// There is one priority, and CUDA clamps any other to the range.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&] {
    require(&find_stream(stream) == stream, cudaErrorInvalidResourceHandle);  // No default stream.
    destroy(*stream);
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api([&] {
    require(flags != nullptr);
    *flags = find_stream(stream).flags;
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  if (attribute != cudaStreamAttributeSynchronizationPolicy) {
    harness::unsupported("cudaStreamSetAttribute, except for the synchronization policy");
  }
  return api([&] {
    require(value != nullptr && value->syncPolicy >= cudaSyncPolicyAuto &&
            value->syncPolicy <= cudaSyncPolicyBlockingSync);
    find_stream(stream).policy = value->syncPolicy;
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   cudaStreamAttrValue* value) {
  if (attribute != cudaStreamAttributeSynchronizationPolicy) {
    harness::unsupported("cudaStreamGetAttribute, except for the synchronization policy");
  }
  return api([&] {
    require(value != nullptr);
    value->syncPolicy = find_stream(stream).policy.value_or(cudaSyncPolicyAuto);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api([&] { require(all_done(pending(find_stream(stream))), cudaErrorNotReady); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&] { wait(pending(find_stream(stream)), find_stream(stream).policy); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  if (flags != cudaEventWaitDefault) {
    harness::unsupported("cudaStreamWaitEvent with flags");
  }
  return api([&] {
    enqueue(uncaptured(stream, "cudaStreamWaitEvent during a capture"), nullptr,
            find_event(event).marker);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&] {
    require(function != nullptr);
    enqueue(find_stream(stream), unless_faulted([=] {
              const std::scoped_lock lock(g_host_functions);
              function(data);
            }));
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return api([&] {
    require(callback != nullptr && flags == 0);
    forbid_capture(find_stream(stream));
    enqueue(find_stream(stream), [=](cudaError_t fault) {
      const std::scoped_lock lock(g_host_functions);
      callback(stream, fault, data);
      return fault;
    });
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  if ((flags & cudaEventInterprocess) != 0) {
    harness::unsupported("cudaEventCreateWithFlags with cudaEventInterprocess");
  }
  return api([&] {
    require(event != nullptr && flags <= (cudaEventBlockingSync | cudaEventDisableTiming));
    *event = *events().insert(new CUevent_st{flags}).first;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&] {
    require(events().erase(event) != 0, cudaErrorInvalidResourceHandle);
    delete event;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api([&] {
    const auto marker = enqueue(uncaptured(stream, "cudaEventRecord during a capture"), nullptr);
    find_event(event).marker = {marker};
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  if (flags != cudaEventRecordDefault) {
    harness::unsupported("cudaEventRecordWithFlags with flags");
  }
  return cudaEventRecord(event, stream);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api([&] { require(all_done(find_event(event).marker), cudaErrorNotReady); });
}

// Only the event's own flag makes this sleep. The device's mode does not.
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&] {
    const CUevent_st now = find_event(event);  // It may be recorded again during the wait.
    const bool sleeps = (now.flags & cudaEventBlockingSync) != 0;
    wait(now.marker, sleeps ? cudaSyncPolicyBlockingSync : cudaSyncPolicySpin);
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return api([&] {
    require(ms != nullptr);
    for (cudaEvent_t event : {start, end}) {
      require(!find_event(event).marker.empty() && (event->flags & cudaEventDisableTiming) == 0,
              cudaErrorInvalidResourceHandle);
    }
    require(all_done(start->marker) && all_done(end->marker), cudaErrorNotReady);
    *ms = static_cast<float>(end->marker[0]->done_ms - start->marker[0]->done_ms);
  });
}
