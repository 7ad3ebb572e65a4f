// Streams, and what orders them: events and host functions.
#include <mutex>
#include <set>

#include "call_log.hpp"

using namespace gpuless;

// What a cudaEvent_t points to.
struct CUevent_st {
  unsigned flags;
  Ops marker{};  // Empty until it is recorded.
  Captured captured{};
  bool polled = false;  // A time was asked of it too early, and the caller was told so.
};

namespace {

auto& events() { return the<std::set<cudaEvent_t>>(); }

// The driver may run all streams' host functions on one thread, so an answer must not need more.
std::mutex g_host_functions;

CUevent_st& find_event(cudaEvent_t event) {
  require(events().count(event) != 0, cudaErrorInvalidResourceHandle);
  return *event;
}

// For the host to wait for, or ask about.
const Ops& marker_of(cudaEvent_t event) {
  if (const auto& capture = find_event(event).captured.capture) {
    capture->spoilt = capture->spoilt || !capture->ended;
    refuse(capture->ended ? cudaErrorInvalidValue : cudaErrorCapturedEvent);
  }
  return event->marker;
}

// A stream that waits for a captured event joins that capture.
void follow_in_capture(Stream& stream, const CUevent_st& event) {
  auto& [capture, frontier] = stream.captured;
  const std::shared_ptr<Capture>& its = event.captured.capture;
  if (!its && event.marker.empty()) {
    return;
  }
  if (capture && capture != its) {
    capture->spoilt = true;
    refuse(its && !its->ended ? cudaErrorStreamCaptureMerge : cudaErrorStreamCaptureIsolation);
  }
  require(!its->ended);
  its->spoilt = its->spoilt || is_legacy(stream);
  require(!is_legacy(stream), cudaErrorStreamCaptureImplicit);
  capture = its;
  frontier.insert(frontier.end(), event.captured.frontier.begin(), event.captured.frontier.end());
}

// Asking for a time waits for nothing. That is a race, unless the program deals with "not ready".
void expect_waited_for(CUevent_st& event) {
  const Op& marker = *event.marker[0];
  if (!g_instrumented || !is_news(marker)) {
    return;
  }
  const Finding early{Severity::fault,
                      "race",
                      "An event's time is read before anything has waited for it",
                      {{marker.task.site, "it is recorded here, in " + name_of(marker.task.lane)},
                       {current_call().site, "cudaEventElapsedTime reads it"}},
                      "Call cudaEventSynchronize on it first.",
                      "03_event_timing",
                      {},
                      {marker.task.serial}};
  if (!marker.done) {
    event.polled = true;
    current_call().if_ignored = [early] { report(early); };
  } else if (!event.polled) {
    report(early);
  }
}

void queue_host_function(Stream& stream, bool after_a_fault,
                         const std::function<void(cudaError_t)>& function) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the job owns the function.
  Job job = job_of_call([=](cudaError_t fault) {
    if (fault == cudaSuccess || after_a_fault) {
      const std::scoped_lock lock(g_host_functions);
      flush_kernel_output();
      const Watching user(g_instrumented ? &self() : nullptr);
      function(fault);
    }
    return fault;
  });
  job.task.role = Role::host_function;
  job.roams = true;
  enqueue(stream, std::move(job));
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

cudaError_t cudaStreamGetPriority(cudaStream_t /*stream*/, int* priority) {
  return answer(priority, 0);
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  if (attribute != cudaStreamAttributeSynchronizationPolicy) {
    unsupported("cudaStreamSetAttribute, except for the synchronization policy");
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
    unsupported("cudaStreamGetAttribute, except for the synchronization policy");
  }
  return api([&] {
    require(value != nullptr);
    value->syncPolicy = find_stream(stream).policy.value_or(cudaSyncPolicyAuto);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api([&] { require_done(pending(find_stream(stream))); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&] {
    wait(pending(find_stream(stream)), "for the stream", Promise::documented,
         find_stream(stream).policy);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  if (flags != cudaEventWaitDefault) {
    unsupported("cudaStreamWaitEvent with flags");
  }
  return api([&] {
    if (find_stream(stream).captured.capture || find_event(event).captured.capture) {
      follow_in_capture(find_stream(stream), find_event(event));
    } else {
      enqueue(find_stream(stream), job_of_call(), event->marker);
    }
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&] {
    require(function != nullptr);
    queue_host_function(find_stream(stream), false, [=](cudaError_t) { function(data); });
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return api([&] {
    require(callback != nullptr && flags == 0);
    forbid_capture(find_stream(stream));
    queue_host_function(find_stream(stream), true,
                        [=](cudaError_t fault) { callback(stream, fault, data); });
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  if ((flags & cudaEventInterprocess) != 0) {
    unsupported("cudaEventCreateWithFlags with cudaEventInterprocess");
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
    Stream& in = find_stream(stream);
    find_event(event).captured = in.captured;
    const Ops marker = in.captured.capture ? Ops{} : Ops{enqueue(in, job_of_call())};
    find_event(event).marker = marker;
    event->polled = false;
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  if (flags != cudaEventRecordDefault) {
    unsupported("cudaEventRecordWithFlags with flags");
  }
  return cudaEventRecord(event, stream);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api([&] { require_done(marker_of(event)); });
}

// Only the event's own flag makes this sleep. The device's mode does not.
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&] {
    const Ops marker = marker_of(event);  // It may be recorded again during the wait.
    const bool sleeps = (event->flags & cudaEventBlockingSync) != 0;
    wait(marker, "for the event", Promise::documented,
         sleeps ? cudaSyncPolicyBlockingSync : cudaSyncPolicyAuto);
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return api([&] {
    require(ms != nullptr);
    for (cudaEvent_t event : {start, end}) {
      require(!marker_of(event).empty() && (event->flags & cudaEventDisableTiming) == 0,
              cudaErrorInvalidResourceHandle);
    }
    expect_waited_for(is_news(*end->marker[0]) ? *end : *start);
    require_done({start->marker[0], end->marker[0]});
    *ms = static_cast<float>(end->marker[0]->done_ms - start->marker[0]->done_ms);
  });
}
