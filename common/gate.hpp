// Proves the order of things, where a stopwatch could only suggest it.
#pragma once

#include <functional>
#include <optional>

#include "common/handles.hpp"
#include "common/kernels.hpp"
#include "common/trial.hpp"

namespace lab {

// Holds a stream from construction until open(), or gives up at the deadline. A call that returns
// while the gate still holds has not waited for the stream.
class Gate {
 public:
  // Well under the 2 s after which a display's watchdog stops a kernel.
  static constexpr Micros kLongest = 1s;

  explicit Gate(cudaStream_t stream, Micros deadline = kLongest);
  ~Gate();
  void open() { flags_->open = 1; }
  [[nodiscard]] bool gave_up() const { return flags_->gave_up != 0; }

 private:
  Mapped<GateFlags> flags_;
  cudaStream_t stream_;
};

// Whether launches wait for their kernels, as under CUDA_LAUNCH_BLOCKING=1 or some profilers.
bool launches_block();

// Throws Skip if they do: no gate can hold then, and no kernel can answer the host.
void need_async_launches();

// One try of a call. Set-up and clean-up go outside behind_gate(), the call itself inside.
class Attempt {
 public:
  // With no deadline there is no gate: a rehearsal, which shows how long the call takes anyway.
  Attempt(cudaStream_t stream, std::optional<Micros> deadline)
      : stream_(stream), deadline_(deadline) {}

  void behind_gate(const std::function<void()>& call);
  [[nodiscard]] bool late() const { return late_; }
  [[nodiscard]] Micros taken() const { return taken_; }

 private:
  cudaStream_t stream_;
  std::optional<Micros> deadline_;
  Micros taken_{};
  bool late_ = false;
};

using Probe = std::function<void(Attempt&)>;

// Whether the probe's call waits for `stream`. One early return proves that it does not. A late
// return may be a slow call or a busy host, so it must be late again with a longer deadline.
bool blocks(cudaStream_t stream, const Probe& probe);
bool blocks(cudaStream_t stream, const std::function<void()>& call);

// Records the answer as `blocked`, and as `control_blocked` the answer for cudaStreamQuery, which
// never waits. If the control reads as blocked too, the gate proves nothing on this machine.
void record_blocked(Trial& trial, cudaStream_t stream, bool blocked);

}  // namespace lab
