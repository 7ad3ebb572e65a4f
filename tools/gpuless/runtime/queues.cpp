#include "queues.hpp"

#include <pthread.h>

#include <chrono>

#include "../checker/shadow.hpp"
#include "../dialect/launch.hpp"
#include "call_log.hpp"
#include "capture.hpp"
#include "dependent_launch.hpp"
#include "errors.hpp"

namespace gpuless {
namespace {

constexpr std::size_t kQueueDepth = 1024;

struct Queues {
  Queues() {
    streams.emplace_back(cudaStreamDefault, "the default stream", false).is_default = true;
  }

  std::list<Stream> streams;
  // The last work of the blocking and of the non-blocking streams that are gone.
  std::array<std::shared_ptr<Op>, 2> retired;
  std::uint64_t queued = 0;
  std::uint64_t done = 0;
};

Queues& queues() { return the<Queues>(); }

void begin(Stream& stream, Op& op) {
  stream.actor.clock.join(op.clock);
  for (const auto& earlier : op.after) {
    stream.actor.clock.join(earlier->clock);
  }
  op.at_trigger = stream.actor.clock;
  stream.actor.task = op.task;
  stream.actor.advance();
}

void complete(Stream& stream, Op& op) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  op.done_ms = std::chrono::duration<double, std::milli>(now).count();
  queues().done += op.work ? 1 : 0;
  op.work = nullptr;
  op.after.clear();
  op.overlapped.clear();
  stream.actor.settle();
  op.clock = stream.actor.clock;
  count_roaming_work(op.uses_host_memory ? -1 : 0);
  op.done = true;
}

void retire(Stream& stream) {
  if (stream.last) {
    std::shared_ptr<Op>& retired = queues().retired.at(stream.flags & cudaStreamNonBlocking);
    auto both = std::make_shared<Op>();
    both->task = stream.last->task;
    both->actor = stream.last->actor;
    both->clock = stream.last->clock;
    both->clock.join(retired ? retired->clock : both->clock);
    both->done = true;
    retired = std::move(both);
  }
  all_streams().remove_if([&](const Stream& other) { return &other == &stream; });
}

void* work_through(void* argument) {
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
      const cudaError_t after = op.overlapped.empty() ? op.work(before) : run_dependent(op, before);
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

void add(const std::shared_ptr<Op>& op, Ops& ops) {
  if (op) {
    ops.push_back(op);
  }
}

void add_linked(const Stream& stream, Ops& ops) {
  for (Stream& other : all_streams()) {
    if (are_linked(kind_of(stream), kind_of(other))) {
      if (other.captured.capture) {
        break_capture(*other.captured.capture, cudaErrorStreamCaptureImplicit);
      }
      add(other.last, ops);
    }
  }
  if (is_legacy(stream)) {
    add(queues().retired[0], ops);
  }
}

Stream& new_default_stream() {
  Stream& stream = new_stream(cudaStreamDefault, "per-thread stream");
  stream.is_default = true;
  return stream;
}

}  // namespace

bool g_per_thread_default = false;

std::list<Stream>& all_streams() { return queues().streams; }
bool is_legacy(const Stream& stream) { return &stream == &all_streams().front(); }

synclab::StreamKind kind_of(const Stream& stream) {
  using synclab::StreamKind;
  const bool blocks = (stream.flags & cudaStreamNonBlocking) == 0;
  return is_legacy(stream) ? StreamKind::legacy
         : blocks          ? StreamKind::blocking
                           : StreamKind::non_blocking;
}

Stream& new_stream(unsigned flags, const char* kind) {
  return all_streams().emplace_back(flags, kind, true);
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
    thread_local Stream& own = new_default_stream();
    return own;
  }
  if (handle == nullptr || handle == cudaStreamLegacy) {
    return all_streams().front();
  }
  for (Stream& stream : all_streams()) {
    if (&stream == handle && !stream.destroyed) {
      refuse_if_reset("stream", stream.reset);
      return stream;
    }
  }
  refuse(cudaErrorInvalidResourceHandle, "its stream has been destroyed, or was never created");
}

Job job_of_call(Work work) {
  return {{Role::other_work, current_call().name, current_call().site}, std::move(work)};
}

Work unless_faulted(std::function<void()> action) {
  return [action = std::move(action)](cudaError_t fault) {
    if (fault == cudaSuccess) {
      action();
    }
    return fault;
  };
}

Work observed(Work work, std::function<void(Range, Use)> observer) {
  return [work = std::move(work), observer = std::move(observer)](cudaError_t fault) {
    const auto outer = self().observer;
    self().observer = [&](Range range, Use use) {
      if (outer) {
        outer(range, use);
      }
      observer(range, use);
    };
    fault = work(fault);
    self().observer = outer;
    return fault;
  };
}

std::shared_ptr<Op> enqueue(Stream& stream, Job job, Ops after, Ops overlapped) {
  const bool in_graph = job.of_graph;
  while (!in_graph && stream.queue.size() >= kQueueDepth) {
    wait({stream.queue.front()}, "for room in the stream's queue", Promise::none,
         cudaSyncPolicyAuto);
  }
  auto op = std::make_shared<Op>();
  static_cast<Job&>(*op) = std::move(job);
  op->task.lane = in_graph ? op->task.lane : stream.actor.id;
  op->task.serial = ++queues().queued;
  op->actor = stream.actor.id;
  op->caller = self().id;
  op->after = std::move(after);
  op->overlapped = std::move(overlapped);
  add_linked(stream, op->after);
  op->clock = self().clock;
  self().released = true;
  note_queued(op);
  count_roaming_work(op->uses_host_memory ? 1 : 0);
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

Ops ahead_in(Stream& stream) {
  Ops ops;
  add(stream.last, ops);
  add_linked(stream, ops);
  return ops;
}

Ops everything() {
  Ops ops;
  for (const Stream& stream : all_streams()) {
    add(stream.last, ops);
  }
  for (const auto& retired : queues().retired) {
    add(retired, ops);
  }
  return ops;
}

bool all_done(const Ops& ops) {
  return std::all_of(ops.begin(), ops.end(), [](const auto& op) { return op->done.load(); });
}

bool any_stream_is_busy() {
  bool busy = false;
  inspect([&] { busy = !all_done(everything()); });
  return busy;
}

std::uint64_t jobs_done() {
  std::uint64_t count = 0;
  inspect([&] { count = queues().done; });
  return count;
}

}  // namespace gpuless
