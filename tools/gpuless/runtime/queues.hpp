// Streams. Each is a host thread that works through a queue.
#pragma once

#include <atomic>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "../checker/history.hpp"
#include "device.hpp"

namespace gpuless {

// What a stream does, outside the lock. It is given the device's error so far, and returns the
// error from then on.
using Work = std::function<cudaError_t(cudaError_t)>;

struct Job {
  Task task;
  Work work{};                    // Empty for a marker.
  bool uses_host_memory = false;  // Whether it may use any of it, and not only what CUDA pinned.
  bool of_graph = false;
};

struct Op;
using Ops = std::vector<std::shared_ptr<Op>>;

// A job that has been queued.
struct Op : Job {
  Ops after;
  Ops overlapped;    // Kernels that it may start before the end of, by a dependent launch.
  Clock clock;       // Its caller's, and once it is done, its stream's.
  Clock at_trigger;  // What is known to have ended when a kernel that overlaps this one starts.
  std::uint32_t actor = 0;
  std::uint32_t caller = 0;
  std::atomic<bool> done = false;
  double done_ms = 0;
};

// A stream's or an event's place in a capture: the nodes that the next will follow.
struct Capture;
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<cudaGraphNode_t> frontier{};
};

}  // namespace gpuless

// What a cudaStream_t points to.
struct CUstream_st {
  CUstream_st(unsigned its_flags, const char* kind, bool numbered)
      : flags(its_flags), actor(kind, numbered, gpuless::Role::other_work) {}

  unsigned flags;
  std::optional<cudaSynchronizationPolicy> policy;  // Until one is set, the device's mode decides.
  std::optional<gpuless::Site> reset;               // The cudaDeviceReset that ended its handle.
  bool is_default = false;                          // The legacy stream, or a thread's own.
  bool destroyed = false;
  bool has_worker = false;
  std::deque<std::shared_ptr<gpuless::Op>> queue;  // The front one may be under way.
  std::shared_ptr<gpuless::Op> last;
  gpuless::CapturePoint captured;
  gpuless::Actor actor;
};

namespace gpuless {

using Stream = CUstream_st;

// The first is the legacy default stream.
std::list<Stream>& all_streams();
bool is_legacy(const Stream& stream);
synclab::StreamKind kind_of(const Stream& stream);

Stream& new_stream(unsigned flags, const char* kind = "stream");
void destroy(Stream& stream);
Stream& find_stream(cudaStream_t handle);

// The job of the call that is being made.
Job job_of_call(Work work = nullptr);

// Work that is skipped once a kernel has faulted.
Work unless_faulted(std::function<void()> action);

// The same work, during which `observer` is told of each access.
Work observed(Work work, std::function<void(Range, Use)> observer);

// Queues a job behind `after` and whatever the default-stream rules put ahead of it.
std::shared_ptr<Op> enqueue(Stream& stream, Job job, Ops after = {}, Ops overlapped = {});

// What new work in the stream would come after.
Ops ahead_in(Stream& stream);

// The last work of every stream, those that have been destroyed too.
Ops everything();

bool all_done(const Ops& ops);

// These two take the lock.
bool any_stream_is_busy();
std::uint64_t jobs_done();

}  // namespace gpuless
