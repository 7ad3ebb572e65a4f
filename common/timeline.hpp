// Records what the host's threads and the GPU's streams did, on one clock and with no profiler.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "common/gpu_clock.hpp"
#include "common/handles.hpp"
#include "common/trial.hpp"

namespace lab {

// For one host thread, which gets the lane "CPU". Everything that could wait for the GPU is
// allocated by the constructor.
class Timeline {
 public:
  Timeline(std::size_t kernels, std::size_t copies);

  // Each runs its action and records how long the thread was in it.
  template <typename Action>
  void call(const char* label, int job, const Action& action) {
    host("call", label, job, action);
  }
  template <typename Action>
  void wait(const char* label, int job, const Action& action) {
    host("wait", label, job, action);
  }
  void compute(Micros length) {
    host("compute", "CPU function", Span::kNoJob, [&] { compute_for(length); });
  }

  // The stamp for a kernel that belongs on `lane`.
  Stamp* kernel(const std::string& lane, int job);

  // Runs `action`, which issues a copy into `stream`. A copy has no clock of its own, so events on
  // either side time it. If the call blocks, the second event is late by the call's return.
  template <typename Action>
  void copy(const std::string& lane, cudaStream_t stream, const Action& action) {
    const std::size_t first = 2 * copy_lanes_.size();
    CUDA_CHECK(cudaEventRecord(events_.at(first), stream));
    action();
    CUDA_CHECK(cudaEventRecord(events_.at(first + 1), stream));
    copy_lanes_.push_back(lane);
  }

  // Waits for the GPU, and gives the trial the spans and their `clock_error_us`.
  void finish(Trial& trial);

 private:
  struct HostSpan {
    const char* kind;
    const char* label;
    int job;
    Instant begin;
    Instant end;
  };

  template <typename Action>
  void host(const char* kind, const char* label, int job, const Action& action) {
    const Instant begin = now();
    action();
    host_.push_back({kind, label, job, begin, now()});
  }

  Mapped<Stamp> stamps_;  // The last one is the anchor's.
  Event anchor_;          // Recorded right behind a stamped kernel: ties events to the GPU's timer.
  std::deque<Event> events_;
  std::vector<HostSpan> host_;
  std::vector<std::pair<std::string, int>> kernel_lanes_;
  std::vector<std::string> copy_lanes_;
  ClockFix before_;
};

}  // namespace lab
