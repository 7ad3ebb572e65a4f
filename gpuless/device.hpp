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

static_assert(CUDART_VERSION >= 12000, "The exercises need the headers of CUDA 12 or later.");

namespace gpuless {

// What a stream does, outside the lock. It is given the device's error so far, and returns the
// error from then on.
using Work = std::function<cudaError_t(cudaError_t)>;

struct Op;
using Ops = std::vector<std::shared_ptr<Op>>;

struct Op {
  Work work;  // Empty for a marker.
  Ops after;
  std::atomic<bool> done = false;
  double done_ms = 0;
};

struct Capture {
  cudaStreamCaptureMode mode;
  const void* thread;
  bool spoilt = false;
  std::vector<Work> nodes{};
};

}  // namespace gpuless

// What a cudaStream_t points to.
struct CUstream_st {
  unsigned flags = cudaStreamDefault;
  std::optional<cudaSynchronizationPolicy> policy;  // Until one is set, the device's mode decides.
  bool destroyed = false;
  bool has_worker = false;
  std::deque<std::shared_ptr<gpuless::Op>> queue;  // The front one may be under way.
  std::unique_ptr<gpuless::Capture> capture;
};

namespace gpuless {

using Stream = CUstream_st;

// Runs the body of a CUDA call, and returns and remembers its error.
cudaError_t api(const std::function<void()>& body);

// Ends the body with `error`.
[[noreturn]] void refuse(cudaError_t error);

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) {
    refuse(error);
  }
}

// The one T. It is made on first use and never destroyed, because an answer's globals may call CUDA
// before main(), and the streams' threads outlive it.
template <typename T>
T& the() {
  static T* const kOne = new T;
  return *kOne;
}

cudaError_t& last_error();
unsigned& device_flags();

Stream& new_stream(unsigned flags);
void destroy(Stream& stream);
Stream& find_stream(cudaStream_t handle);
bool is_legacy(const Stream& stream);

// Queues work, or a marker, behind `after` and whatever the default-stream rules put ahead of it.
// A stream that is being captured keeps the work instead, and the result is null.
std::shared_ptr<Op> enqueue(Stream& stream, Work work, Ops after = {});

// Work that is skipped once a kernel has faulted.
Work unless_faulted(std::function<void()> action);

// What a synchronize of the stream waits for.
Ops pending(Stream& stream);
bool all_done(const Ops& ops);

// These let go of the lock while they wait. Auto stands for the device's mode.
void wait(const Ops& ops, std::optional<cudaSynchronizationPolicy> chosen = std::nullopt);
void wait_for_device();

// Errors of capture: each spoils the capture that it offends.
const void* this_thread();
void forbid_capture(Stream& stream);
void forbid_any_capture();

// Memory as a copy or a kernel reaches it. `bytes` is null if the range leaves its allocation.
struct Place {
  cudaMemoryType type;
  std::shared_ptr<char> bytes;
};
Place locate(const void* pointer, std::size_t length);

}  // namespace gpuless
