#include "common/gate.hpp"

#include <algorithm>

namespace lab {

Gate::Gate(cudaStream_t stream, Micros deadline) : stream_(stream) {
  gate_kernel(stream, flags_.get(), std::min(deadline, kLongest));
  // The query also sends the launch on its way where the driver batches them (WDDM, WSL2).
  spin_until("the gate to start",
             [&] { return flags_->holding != 0 || CUDA_READY(cudaStreamQuery(stream)); });
}

Gate::~Gate() {
  open();
  cudaStreamSynchronize(stream_);
}

bool launches_block() {
  static const bool kBlock = [] {
    const Stream stream;
    const auto late = [&](Micros deadline) { return Gate(stream, deadline).gave_up(); };
    return late(20ms) && late(200ms);
  }();
  return kBlock;
}

void need_async_launches() {
  if (launches_block()) {
    throw Skip("launches are synchronous here: unset CUDA_LAUNCH_BLOCKING, and use no profiler");
  }
}

void Attempt::behind_gate(const std::function<void()>& call) {
  {
    std::optional<Gate> gate;
    if (deadline_) {
      gate.emplace(stream_, *deadline_);
    }
    taken_ = time_of(call);
    late_ = gate && gate->gave_up();
  }
  CUDA_CHECK(cudaDeviceSynchronize());
}

bool blocks(cudaStream_t stream, const Probe& probe) {
  need_async_launches();
  const auto attempt = [&](std::optional<Micros> deadline) {
    Attempt made(stream, deadline);
    probe(made);
    return made;
  };
  const Micros anyway = attempt(std::nullopt).taken();
  return attempt(2ms + 2 * anyway).late() && attempt(20ms + 4 * anyway).late();
}

bool blocks(cudaStream_t stream, const std::function<void()>& call) {
  return blocks(stream, [&](Attempt& attempt) { attempt.behind_gate(call); });
}

void record_blocked(Trial& trial, cudaStream_t stream, bool blocked) {
  trial.set("blocked", blocked);
  trial.set("control_blocked", blocks(stream, [&] { CUDA_READY(cudaStreamQuery(stream)); }));
}

}  // namespace lab
