#include "device.hpp"

#include <pthread.h>
#include <sched.h>

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>

#include "../checker/shadow.hpp"
#include "../dialect/launch.hpp"
#include "call_log.hpp"
#include "errors.hpp"

namespace gpuless {
namespace {

constexpr std::size_t kQueueDepth = 1024;

struct Refusal : std::exception {
  explicit Refusal(cudaError_t code) : error(code) {}
  cudaError_t error;
};

struct Device {
  Device() { streams.emplace_back(cudaStreamDefault, "the default stream", false); }

  std::mutex mutex;
  std::condition_variable_any changed;
  std::list<Stream> streams;  // The first is the legacy default stream.
  // The last work of the blocking and of the non-blocking streams that are gone.
  std::array<std::shared_ptr<Op>, 2> retired;
  cudaError_t fault = cudaSuccess;
  unsigned flags = cudaDeviceScheduleAuto;
  std::uint64_t serial = 0;
};

Device& device() { return the<Device>(); }

thread_local bool t_is_worker = false;

void begin(Stream& stream, const Op& op) {
  stream.actor.clock.join(op.clock);
  for (const auto& earlier : op.after) {
    stream.actor.clock.join(earlier->clock);
  }
  stream.actor.task = op.task;
  stream.actor.advance();
}

void complete(Stream& stream, Op& op) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  op.done_ms = std::chrono::duration<double, std::milli>(now).count();
  op.work = nullptr;
  op.after.clear();
  stream.actor.settle();
  op.clock = stream.actor.clock;
  count_roaming_work(op.roams ? -1 : 0);
  op.done = true;
}

void retire(Stream& stream) {
  if (stream.last) {
    std::shared_ptr<Op>& retired = device().retired.at(stream.flags & cudaStreamNonBlocking);
    auto both = std::make_shared<Op>();
    both->task = stream.last->task;
    both->actor = stream.last->actor;
    both->clock = stream.last->clock;
    both->clock.join(retired ? retired->clock : both->clock);
    both->done = true;
    retired = std::move(both);
  }
  device().streams.remove_if([&](const Stream& other) { return &other == &stream; });
}

void* work_through(void* argument) {
  t_is_worker = true;
  Stream& stream = *static_cast<Stream*>(argument);
  become(stream.actor);
  stream.actor.own[0] = own_stack();
  Device& gpu = device();
  std::unique_lock lock(gpu.mutex);
  while (true) {
    gpu.changed.wait(lock, [&] {
      return stream.queue.empty() ? stream.destroyed : all_done(stream.queue.front()->after);
    });
    if (stream.queue.empty()) {
      retire(stream);
      return nullptr;
    }
    Op& op = *stream.queue.front();
    begin(stream, op);
    if (op.work) {
      const cudaError_t before = gpu.fault;
      lock.unlock();
      const cudaError_t after = op.work(before);
      lock.lock();
      gpu.fault = gpu.fault == cudaSuccess ? after : gpu.fault;
    }
    complete(stream, op);
    stream.queue.pop_front();
    gpu.changed.notify_all();
  }
}

void start_worker(Stream& stream) {
  if (!stream.has_worker) {
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, work_through, &stream) != 0) {
      give_up("The system refused to start a thread for a stream.");
    }
    pthread_detach(thread);
    stream.has_worker = true;
  }
}

// The legacy stream and the blocking streams wait for each other.
bool linked(const Stream& one, const Stream& other) {
  return is_legacy(one) != is_legacy(other) &&
         ((one.flags | other.flags) & cudaStreamNonBlocking) == 0;
}

void add(const std::shared_ptr<Op>& op, Ops& ops) {
  if (op) {
    ops.push_back(op);
  }
}

void add_linked(const Stream& stream, Ops& ops) {
  for (Stream& other : device().streams) {
    if (linked(stream, other)) {
      if (other.captured.capture) {
        other.captured.capture->spoilt = true;
        refuse(cudaErrorStreamCaptureImplicit);
      }
      add(other.last, ops);
    }
  }
  if (is_legacy(stream)) {
    add(device().retired[0], ops);
  }
}

cudaSynchronizationPolicy device_policy() {
  switch (device().flags & cudaDeviceScheduleMask) {
    case cudaDeviceScheduleBlockingSync:
      return cudaSyncPolicyBlockingSync;
    case cudaDeviceScheduleYield:
      return cudaSyncPolicyYield;
    case cudaDeviceScheduleSpin:
      return cudaSyncPolicySpin;
    default:
      return cudaSyncPolicyAuto;
  }
}

void learn(const Ops& ops, Promise promise) {
  for (const auto& op : ops) {
    if (promise != Promise::none) {
      self().clock.join(op->clock, promise == Promise::seen ? &current_call().site : nullptr);
    }
  }
  flush_kernel_output();
}

}  // namespace

bool g_per_thread_default = false;

cudaError_t api(const std::function<void()>& body, const char* name) {
  const Watching runtime(nullptr);
  const Site site = g_instrumented ? here() : 0;
  if (t_is_worker) {
    if (self().task.role == Role::kernel) {
      unsupported(std::string(name) + " in a kernel");
    }
    report({Severity::fault,
            "call_in_host_function",
            "A host function calls CUDA",
            {{site, std::string(name) + " is called here"},
             {self().task.site, "in the host function that is queued here"}},
            "CUDA forbids that. Have it wake a host thread, which makes the call.",
            "08_wait_for_any"});
    return last_error() = cudaErrorNotPermitted;
  }
  const std::scoped_lock lock(device().mutex);
  const Calling call(name, site);
  try {
    self().settle();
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

void inspect(const std::function<void()>& body) {
  const Watching runtime(nullptr);
  const std::scoped_lock lock(device().mutex);
  body();
}

void refuse(cudaError_t error) { throw Refusal(error); }

unsigned& device_flags() { return device().flags; }
void clear_fault() { device().fault = cudaSuccess; }
bool has_faulted() { return device().fault != cudaSuccess; }

Stream& new_stream(unsigned flags, const char* kind) {
  return device().streams.emplace_back(flags, kind, true);
}

// Its worker finishes what is queued, and then removes it.
void destroy(Stream& stream) {
  stream.captured = {};
  stream.destroyed = true;
  if (stream.has_worker) {
    device().changed.notify_all();
  } else {
    retire(stream);
  }
}

Stream& find_stream(cudaStream_t handle) {
  if (handle == cudaStreamPerThread || (handle == nullptr && g_per_thread_default)) {
    thread_local Stream& own = new_stream(cudaStreamDefault, "per-thread stream");
    return own;
  }
  if (handle == nullptr || handle == cudaStreamLegacy) {
    return device().streams.front();
  }
  for (Stream& stream : device().streams) {
    if (&stream == handle && !stream.destroyed) {
      return stream;
    }
  }
  refuse(cudaErrorInvalidResourceHandle);
}

bool any_stream_is_busy() {
  bool busy = false;
  inspect([&] {
    const auto streams = all_streams();
    busy = std::any_of(streams.begin(), streams.end(),
                       [](const Stream* one) { return !one->queue.empty(); });
  });
  return busy;
}

std::vector<Stream*> all_streams() {
  std::vector<Stream*> all;
  for (Stream& stream : device().streams) {
    all.push_back(&stream);
  }
  return all;
}

bool is_legacy(const Stream& stream) { return &stream == &device().streams.front(); }

Job job_of_call(Work work) {
  return {{Role::other_work, current_call().name, current_call().site}, std::move(work)};
}

std::shared_ptr<Op> enqueue(Stream& stream, Job job, Ops after) {
  if (auto& [capture, frontier] = stream.captured; capture) {
    require(!capture->spoilt, cudaErrorStreamCaptureInvalidated);
    capture->nodes.push_back({std::move(job), frontier});
    frontier = {capture->nodes.size() - 1};
    return nullptr;
  }
  const bool in_graph = job.of_graph;
  while (!in_graph && stream.queue.size() >= kQueueDepth) {
    wait({stream.queue.front()}, "for room in the stream's queue", Promise::none,
         cudaSyncPolicyAuto);
  }
  auto op = std::make_shared<Op>();
  static_cast<Job&>(*op) = std::move(job);
  op->task.lane = in_graph ? op->task.lane : stream.actor.id;
  op->task.serial = ++device().serial;
  op->actor = stream.actor.id;
  op->after = std::move(after);
  add_linked(stream, op->after);
  op->clock = self().clock;
  self().released = true;
  note_queued(*op);
  count_roaming_work(op->roams ? 1 : 0);
  stream.last = op;
  // An idle GPU reaches a marker at once, however long its thread would wait for a core.
  if (!op->work && stream.queue.empty() && all_done(op->after)) {
    begin(stream, *op);
    complete(stream, *op);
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
  return is_legacy(stream) ? ahead_in(stream) : stream.last ? Ops{stream.last} : Ops{};
}

Ops ahead_in(Stream& stream) {
  forbid_capture(stream);
  Ops ops;
  add(stream.last, ops);
  add_linked(stream, ops);
  return ops;
}

Ops everything() {
  Ops ops;
  for (Stream& stream : device().streams) {
    forbid_capture(stream);
    add(stream.last, ops);
  }
  for (const auto& retired : device().retired) {
    add(retired, ops);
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

void wait(const Ops& ops, const char* why, Promise promise,
          std::optional<cudaSynchronizationPolicy> chosen) {
  Device& gpu = device();
  note_wait(ops, why, promise);
  const cudaSynchronizationPolicy policy = chosen.value_or(device_policy());
  if (policy == cudaSyncPolicyBlockingSync) {
    gpu.changed.wait(gpu.mutex, [&] { return all_done(ops); });
  } else {
    gpu.mutex.unlock();
    while (!all_done(ops)) {
      if (policy != cudaSyncPolicySpin) {  // Auto spins too, but here the GPU needs a core.
        sched_yield();
      }
    }
    gpu.mutex.lock();
  }
  learn(ops, promise);
  require(gpu.fault == cudaSuccess, gpu.fault);
}

void require_done(const Ops& ops) {
  if (!all_done(ops)) {
    note_not_ready(ops);
    refuse(cudaErrorNotReady);
  }
  note_wait(ops, "", Promise::documented);
  current_call().if_ignored = [before = self().clock] { self().clock = before; };  // It was luck.
  learn(ops, Promise::documented);
}

const void* this_thread() { return &t_is_worker; }

void forbid_capture(Stream& stream) {
  if (stream.captured.capture) {
    stream.captured.capture->spoilt = true;
    refuse(cudaErrorStreamCaptureUnsupported);
  }
}

void forbid_any_capture() {
  for (Stream& stream : device().streams) {
    const Capture* capture = stream.captured.capture.get();
    if (capture != nullptr && capture->mode != cudaStreamCaptureModeRelaxed &&
        (capture->mode == cudaStreamCaptureModeGlobal || capture->thread == this_thread())) {
      forbid_capture(stream);
    }
  }
}

}  // namespace gpuless
