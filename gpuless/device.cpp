#include "device.hpp"

#include <pthread.h>
#include <sched.h>

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>

namespace gpuless {
namespace {

constexpr std::size_t kQueueDepth = 1024;

struct Refusal : std::exception {
  explicit Refusal(cudaError_t code) : error(code) {}
  cudaError_t error;
};

struct Device {
  std::mutex mutex;
  std::condition_variable_any changed;
  std::list<Stream> streams{1};  // The first is the legacy default stream.
  cudaError_t fault = cudaSuccess;
  unsigned flags = cudaDeviceScheduleAuto;
};

Device& device() { return the<Device>(); }

thread_local bool t_is_worker = false;

void complete(Op& op) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  op.done_ms = std::chrono::duration<double, std::milli>(now).count();
  op.work = nullptr;
  op.after.clear();
  op.done = true;
}

void* work_through(void* argument) {
  t_is_worker = true;
  Stream& stream = *static_cast<Stream*>(argument);
  Device& gpu = device();
  std::unique_lock lock(gpu.mutex);
  while (true) {
    gpu.changed.wait(lock, [&] {
      return stream.queue.empty() ? stream.destroyed : all_done(stream.queue.front()->after);
    });
    if (stream.queue.empty()) {
      gpu.streams.remove_if([&](const Stream& other) { return &other == &stream; });
      return nullptr;
    }
    Op& op = *stream.queue.front();
    if (op.work) {
      const cudaError_t before = gpu.fault;
      lock.unlock();
      const cudaError_t after = op.work(before);
      lock.lock();
      gpu.fault = gpu.fault == cudaSuccess ? after : gpu.fault;
    }
    complete(op);
    stream.queue.pop_front();
    gpu.changed.notify_all();
  }
}

void start_worker(Stream& stream) {
  if (!stream.has_worker) {
    pthread_t thread{};
    require(pthread_create(&thread, nullptr, work_through, &stream) == 0,
            cudaErrorMemoryAllocation);
    pthread_detach(thread);
    stream.has_worker = true;
  }
}

// The legacy stream and the blocking streams wait for each other.
bool linked(const Stream& one, const Stream& other) {
  return is_legacy(one) != is_legacy(other) &&
         ((one.flags | other.flags) & cudaStreamNonBlocking) == 0;
}

void add_last(const Stream& stream, Ops& ops) {
  if (!stream.queue.empty()) {
    ops.push_back(stream.queue.back());
  }
}

void add_linked(const Stream& stream, Ops& ops) {
  for (Stream& other : device().streams) {
    if (linked(stream, other)) {
      if (other.capture) {
        other.capture->spoilt = true;
        refuse(cudaErrorStreamCaptureImplicit);
      }
      add_last(other, ops);
    }
  }
}

cudaSynchronizationPolicy device_policy() {
  switch (device().flags & cudaDeviceScheduleMask) {
    case cudaDeviceScheduleBlockingSync:
      return cudaSyncPolicyBlockingSync;
    case cudaDeviceScheduleYield:
      return cudaSyncPolicyYield;
    default:
      return cudaSyncPolicySpin;
  }
}

}  // namespace

cudaError_t api(const std::function<void()>& body) {
  try {
    require(!t_is_worker, cudaErrorNotPermitted);
    const std::scoped_lock lock(device().mutex);
    require(device().fault == cudaSuccess, device().fault);
    body();
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    if (refusal.error != cudaErrorNotReady) {
      last_error() = refusal.error;
    }
    return refusal.error;
  }
}

void refuse(cudaError_t error) { throw Refusal(error); }

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

unsigned& device_flags() { return device().flags; }

Stream& new_stream(unsigned flags) {
  Stream& stream = device().streams.emplace_back();
  stream.flags = flags;
  return stream;
}

// Its worker finishes what is queued, and then removes it.
void destroy(Stream& stream) {
  start_worker(stream);
  stream.capture.reset();
  stream.destroyed = true;
  device().changed.notify_all();
}

Stream& find_stream(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) {
    return device().streams.front();
  }
  if (handle == cudaStreamPerThread) {
    thread_local Stream& own = new_stream(cudaStreamDefault);
    return own;
  }
  for (Stream& stream : device().streams) {
    if (&stream == handle && !stream.destroyed) {
      return stream;
    }
  }
  refuse(cudaErrorInvalidResourceHandle);
}

bool is_legacy(const Stream& stream) { return &stream == &device().streams.front(); }

std::shared_ptr<Op> enqueue(Stream& stream, Work work, Ops after) {
  if (stream.capture) {
    require(!stream.capture->spoilt, cudaErrorStreamCaptureInvalidated);
    stream.capture->nodes.push_back(std::move(work));
    return nullptr;
  }
  while (stream.queue.size() >= kQueueDepth) {
    wait({stream.queue.front()}, cudaSyncPolicySpin);
  }
  auto op = std::make_shared<Op>();
  op->work = std::move(work);
  op->after = std::move(after);
  add_linked(stream, op->after);
  // An idle GPU reaches a marker at once, however long its thread would wait for a core.
  if (!op->work && stream.queue.empty() && all_done(op->after)) {
    complete(*op);
    return op;
  }
  start_worker(stream);
  stream.queue.push_back(op);
  device().changed.notify_all();
  return op;
}

Work unless_faulted(std::function<void()> action) {
  return [action = std::move(action)](cudaError_t fault) {
    if (fault == cudaSuccess) {
      action();
    }
    return fault;
  };
}

Ops pending(Stream& stream) {
  forbid_capture(stream);
  Ops ops;
  add_last(stream, ops);
  if (is_legacy(stream)) {
    add_linked(stream, ops);
  }
  return ops;
}

bool all_done(const Ops& ops) {
  for (const auto& op : ops) {
    if (!op->done) {
      return false;
    }
  }
  return true;
}

void wait(const Ops& ops, std::optional<cudaSynchronizationPolicy> chosen) {
  Device& gpu = device();
  const cudaSynchronizationPolicy policy = chosen.value_or(device_policy());  // Auto spins.
  if (policy == cudaSyncPolicyBlockingSync) {
    gpu.changed.wait(gpu.mutex, [&] { return all_done(ops); });
  } else {
    gpu.mutex.unlock();
    while (!all_done(ops)) {
      if (policy == cudaSyncPolicyYield) {
        sched_yield();
      }
    }
    gpu.mutex.lock();
  }
  require(gpu.fault == cudaSuccess, gpu.fault);
}

void wait_for_device() {
  Ops ops;
  for (Stream& stream : device().streams) {
    forbid_capture(stream);
    add_last(stream, ops);
  }
  wait(ops);
}

const void* this_thread() { return &t_is_worker; }

void forbid_capture(Stream& stream) {
  if (stream.capture) {
    stream.capture->spoilt = true;
    refuse(cudaErrorStreamCaptureUnsupported);
  }
}

void forbid_any_capture() {
  for (Stream& stream : device().streams) {
    const Capture* capture = stream.capture.get();
    if (capture != nullptr && capture->mode != cudaStreamCaptureModeRelaxed &&
        (capture->mode == cudaStreamCaptureModeGlobal || capture->thread == this_thread())) {
      forbid_capture(stream);
    }
  }
}

}  // namespace gpuless
