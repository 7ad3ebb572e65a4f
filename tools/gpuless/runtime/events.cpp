#include "events.hpp"

#include <set>

#include "call_log.hpp"
#include "capture.hpp"
#include "errors.hpp"

using namespace gpuless;

namespace {

auto& events() { return the<std::set<cudaEvent_t>>(); }

// For the host to wait for, or ask about.
Ops marker_of(cudaEvent_t event) {
  if (const auto& capture = find_event(event).captured.capture) {
    if (capture->ended) {
      refuse(cudaErrorInvalidValue, "its event was last recorded in a capture");
    }
    break_capture(*capture, cudaErrorCapturedEvent);
  }
  return event->marker;
}

// Asking for a time waits for nothing. That is a race, unless the program deals with "not ready".
void expect_waited_for(CUevent_st& start, CUevent_st& end) {
  CUevent_st& event = is_news(*end.marker[0]) ? end : start;
  const Op& marker = *event.marker[0];
  if (!g_instrumented || !is_news(marker)) {
    return;
  }
  Problem early{Severity::fault,
                "race",
                "An event's time is read before anything has waited for it",
                {{marker.task.site, "it is recorded here, in " + name_of(marker.task.lane)},
                 {current_call().site, "cudaEventElapsedTime reads it"}},
                "Call cudaEventSynchronize on it first."};
  if (start.marker[0]->task.lane != end.marker[0]->task.lane) {
    early.fix =
        "The two events are in different streams. To time a kernel, record both in its stream. "
        "Otherwise call cudaEventSynchronize on each first.";
  }
  early.serials = {marker.task.serial};
  if (!marker.done) {
    event.polled = true;
    current_call().if_ignored = [early] { report(early); };
  } else if (!event.polled) {
    report(early);
  }
}

void expect_recorded(const CUevent_st& event) {
  if (event.marker.empty()) {
    report({Severity::warning,
            "wrong_timer",
            "A timer uses an event that was never recorded",
            {{event.site, "the event is created here"},
             {current_call().site, "cudaEventElapsedTime fails, and leaves the time as it was"}},
            "Record one event before the work and the other after it, in the work's stream."});
    refuse(cudaErrorInvalidResourceHandle);
  }
}

// A thread launched a kernel between the two records, and the second need not wait for it. That is
// as meant if the events time another kernel, or a copy in a stream that was chosen for it.
void expect_kernel_timed(const Op& start, const Op& end) {
  const auto& recent = the<CallLog>().recent_work;
  if (!g_instrumented || recent.empty() ||
      (recent.size() == kMaxRecentWork && recent.front()->task.serial > start.task.serial)) {
    return;
  }
  const bool in_legacy_stream = end.task.lane == all_streams().front().actor.id;
  const Op* missed = nullptr;
  for (const auto& op : recent) {
    if (start.task.serial < op->task.serial && op->task.serial < end.task.serial) {
      const bool is_kernel = op->task.role == Role::kernel;
      const bool timed = op->done && end.clock.of(op->actor).seen >= op->clock.of(op->actor).seen;
      if (timed && (is_kernel || !in_legacy_stream)) {
        return;
      }
      missed = is_kernel && op->caller == end.caller ? op.get() : missed;
    }
  }
  if (missed != nullptr) {
    const Task& kernel = missed->task;
    report({Severity::warning,
            "wrong_timer",
            "Two events cannot have timed the kernel between them",
            {{kernel.site,
              "the kernel " + std::string(kernel.name) + " is launched in " + name_of(kernel.lane)},
             {end.task.site, "the second event is recorded in " + name_of(end.task.lane) +
                                 ", which does not wait for it"},
             {current_call().site, "cudaEventElapsedTime reads the time"}},
            "Record both events in the kernel's stream."});
  }
}

// With an External flag, a captured record or wait is a node that acts on the event itself.
void capture_external(Stream& stream, cudaGraphNodeType type, cudaEvent_t event) {
  require(stream.captured.capture != nullptr, cudaErrorIllegalState);
  submit(stream, event_node(type, event));
}

}  // namespace

namespace gpuless {

CUevent_st& find_event(cudaEvent_t event) {
  require(events().count(event) != 0, cudaErrorInvalidResourceHandle);
  refuse_if_reset("event", event->reset);
  return *event;
}

void record(CUevent_st& event, const std::shared_ptr<Op>& marker) {
  event.marker = {marker};
  event.captured = {};
  event.polled = false;
}

void reset_events() {
  for (cudaEvent_t event : events()) {
    event->reset = event->reset.value_or(current_call().site);
  }
}

Node event_node(cudaGraphNodeType type, cudaEvent_t event) {
  return {type, job_of_call(), &find_event(event)};
}

}  // namespace gpuless

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  if ((flags & cudaEventInterprocess) != 0) {
    unsupported("cudaEventCreateWithFlags with cudaEventInterprocess");
  }
  return api([&] {
    require(event != nullptr && flags <= (cudaEventBlockingSync | cudaEventDisableTiming));
    *event = *events().insert(new CUevent_st{flags, current_call().site}).first;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&] {
    events().erase(&find_event(event));
    delete event;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api([&] {
    Stream& in = find_stream(stream);
    find_event(event);
    if (in.captured.capture) {
      event->captured = in.captured;
      event->marker = {};
    } else {
      const auto marker = enqueue(in, job_of_call());  // It may wait, without the lock.
      record(find_event(event), marker);
    }
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  if (flags == cudaEventRecordDefault) {
    return cudaEventRecord(event, stream);
  }
  return api([&] {
    require(flags == cudaEventRecordExternal);
    capture_external(find_stream(stream), cudaGraphNodeTypeEventRecord, event);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return api([&] {
    require(flags <= cudaEventWaitExternal);
    Stream& stream = find_stream(handle);
    if (flags == cudaEventWaitExternal) {
      capture_external(stream, cudaGraphNodeTypeWaitEvent, event);
    } else if (!find_event(event).captured.capture && !stream.captured.capture) {
      enqueue(stream, job_of_call(), event->marker);
    } else if (event->captured.capture || !event->marker.empty()) {
      follow_in_capture(stream, event->captured);
    }
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api([&] {
    const Ops marker = marker_of(event);
    forbid_unsafe_call();
    require_done(marker);
  });
}

// Only the event's own flag makes this sleep. The device's mode does not.
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&] {
    const Ops marker = marker_of(event);
    forbid_unsafe_call();
    const bool sleeps = (event->flags & cudaEventBlockingSync) != 0;
    wait(marker, "for the event", Promise::documented,
         sleeps ? cudaSyncPolicyBlockingSync : cudaSyncPolicyAuto);
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return api([&] {
    require(ms != nullptr);
    for (cudaEvent_t event : {start, end}) {
      marker_of(event);
      if ((event->flags & cudaEventDisableTiming) != 0) {
        refuse(cudaErrorInvalidResourceHandle, "an event was created with cudaEventDisableTiming");
      }
      expect_recorded(*event);
    }
    expect_waited_for(*start, *end);
    require_done({start->marker[0], end->marker[0]});
    expect_kernel_timed(*start->marker[0], *end->marker[0]);
    *ms = static_cast<float>(end->marker[0]->done_ms - start->marker[0]->done_ms);
  });
}
