// The model of a GPU: each stream is a host thread that works through a queue. One lock guards it
// all. api() takes that lock, and everything else here is called inside api().
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "../checker/actor.hpp"
#include "../checker/findings.hpp"

static_assert(CUDART_VERSION >= 12000,
              "The GPU-less runtime needs the headers of CUDA 12 or later.");

namespace gpuless {

// What a stream does, outside the lock. It is given the device's error so far, and returns the
// error from then on.
using Work = std::function<cudaError_t(cudaError_t)>;

struct Job {
  Task task;
  Work work{};         // Empty for a marker.
  bool roams = false;  // Whether it may use any of the host's memory, and not only CUDA's.
  bool of_graph = false;
};

struct Op;
using Ops = std::vector<std::shared_ptr<Op>>;

struct Op : Job {
  Ops after;
  Clock clock;  // Its caller's, and once it is done, its stream's.
  std::uint32_t actor = 0;
  std::atomic<bool> done = false;
  double done_ms = 0;
};

struct Node : Job {
  std::vector<std::size_t> after;  // Each comes earlier in the graph.
};

struct Capture {
  cudaStreamCaptureMode mode;
  const void* thread;
  cudaStream_t origin;
  bool spoilt = false;
  bool ended = false;
  std::vector<Node> nodes{};
};

// A stream's or an event's place in a capture: the nodes that the next will follow.
struct Captured {
  std::shared_ptr<Capture> capture;
  std::vector<std::size_t> frontier{};
};

}  // namespace gpuless

// What a cudaStream_t points to.
struct CUstream_st {
  CUstream_st(unsigned its_flags, const char* kind, bool numbered)
      : flags(its_flags), actor(kind, numbered, gpuless::Role::other_work) {}

  unsigned flags;
  std::optional<cudaSynchronizationPolicy> policy;  // Until one is set, the device's mode decides.
  bool destroyed = false;
  bool has_worker = false;
  std::deque<std::shared_ptr<gpuless::Op>> queue;  // The front one may be under way.
  std::shared_ptr<gpuless::Op> last;
  gpuless::Captured captured;
  gpuless::Actor actor;
};

namespace gpuless {

using Stream = CUstream_st;

// Runs the body of a CUDA call, and returns and remembers its error.
cudaError_t api(const std::function<void()>& body, const char* name = __builtin_FUNCTION());

// Ends the body with `error`.
[[noreturn]] void refuse(cudaError_t error);

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) {
    refuse(error);
  }
}

// Gives a value through one of a call's pointers.
template <typename T, typename Value>
cudaError_t answer(T* place, Value value, const char* name = __builtin_FUNCTION()) {
  return api(
      [&] {
        require(place != nullptr);
        *place = value;
      },
      name);
}

// Runs `body` under the lock, whatever the device's state. It is no call of the user's.
void inspect(const std::function<void()>& body);

// Whether any stream has work left. It takes the lock.
bool any_stream_is_busy();

unsigned& device_flags();
void clear_fault();
bool has_faulted();

Stream& new_stream(unsigned flags, const char* kind = "stream");
void destroy(Stream& stream);
Stream& find_stream(cudaStream_t handle);
std::vector<Stream*> all_streams();
bool is_legacy(const Stream& stream);

// The job of the call that is being made.
Job job_of_call(Work work = nullptr);

// Queues a job behind `after` and whatever the default-stream rules put ahead of it. A stream that
// is being captured keeps the job instead, and the result is null.
std::shared_ptr<Op> enqueue(Stream& stream, Job job, Ops after = {});

// Work that is skipped once a kernel has faulted.
Work unless_faulted(std::function<void()> action);

// What a synchronize of the stream, or of the device, waits for.
Ops pending(Stream& stream);
Ops everything();

// What new work in the stream would come after.
Ops ahead_in(Stream& stream);
bool all_done(const Ops& ops);

// Whether CUDA's documents promise a wait, or an H100 only happens to make it.
enum class Promise : std::uint8_t { documented, seen, none };

// Waits without the lock. `why` ends the sentence "It waits". With no policy, the device's mode
// decides.
void wait(const Ops& ops, const char* why, Promise promise = Promise::documented,
          std::optional<cudaSynchronizationPolicy> chosen = std::nullopt);

// A query: it is not ready, or else the caller now knows that they are done.
void require_done(const Ops& ops);

// Errors of capture: each spoils the capture that it offends.
const void* this_thread();
void forbid_capture(Stream& stream);
void forbid_any_capture();

// launches.cpp: prints what kernels have printed. CUDA does that only when the host waits.
void flush_kernel_output();
void report_lost_output();

}  // namespace gpuless
