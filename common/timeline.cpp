#include "common/timeline.hpp"

#include "common/data.hpp"
#include "common/gate.hpp"

namespace lab {

Timeline::Timeline(std::size_t kernels, std::size_t copies)
    : stamps_(kernels + 1), events_(2 * copies), before_(fix_clocks()) {
  host_.reserve(4 * (kernels + copies));
  kernel_lanes_.reserve(kernels);
  copy_lanes_.reserve(copies);

  const Stream stream;
  const Gate gate(stream);  // So that the event is already queued when the kernel ends.
  spin_kernel(stream, 0us, &stamps_[kernels]);
  CUDA_CHECK(cudaEventRecord(anchor_, stream));
}

Stamp* Timeline::kernel(const std::string& lane, int job) {
  require(kernel_lanes_.size() + 1 < stamps_.size(), "the timeline has no room for this kernel");
  kernel_lanes_.emplace_back(lane, job);
  return &stamps_[kernel_lanes_.size() - 1];
}

void Timeline::finish(Trial& trial) {
  CUDA_CHECK(cudaDeviceSynchronize());
  const GpuClock clock(before_, fix_clocks());
  const Instant origin = host_.at(0).begin;
  const auto on_host = [&](std::uint64_t gpu_ns) { return clock.to_host(gpu_ns) - origin; };
  const auto event_time = [&](std::size_t index) {
    const auto offset =
        std::chrono::round<std::chrono::nanoseconds>(elapsed(anchor_, events_[index]));
    return on_host(stamps_[stamps_.size() - 1].end_ns + offset.count());
  };

  std::vector<Span> spans;
  spans.reserve(host_.size() + kernel_lanes_.size() + copy_lanes_.size());
  for (const HostSpan& span : host_) {
    spans.push_back(
        {"CPU", span.kind, span.label, span.begin - origin, span.end - origin, span.job});
  }
  for (std::size_t i = 0; i < kernel_lanes_.size(); ++i) {
    const auto& [lane, job] = kernel_lanes_[i];
    require(stamps_[i].ended(), "a kernel of the timeline never ran");
    spans.push_back(
        {lane, "kernel", "kernel", on_host(stamps_[i].begin_ns), on_host(stamps_[i].end_ns), job});
  }
  for (std::size_t i = 0; i < copy_lanes_.size(); ++i) {
    spans.push_back(
        {copy_lanes_[i], "copy", "copy", event_time(2 * i), event_time(2 * i + 1), Span::kNoJob});
  }
  trial.set("clock_error_us", clock.error());
  trial.keep_timeline(std::move(spans));
}

}  // namespace lab
