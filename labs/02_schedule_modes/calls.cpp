// Many calls wait for the GPU. Which of them obey the schedule mode?
#include "experiments.hpp"

namespace lab {
namespace {

// A kernel, and a meter for the one call that waits for it.
class Busy {
 public:
  Busy(Trial& trial, Micros length) : trial_(trial), length_(length) {}
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] bool ended() const { return stamp_->ended(); }
  void launch() const { spin_kernel(stream_, length_, stamp_.get()); }

  template <typename Call>
  void measure(const Call& call) {
    const CpuMeter meter;
    call();
    cpu_ = meter.read();
  }

  void finish() {
    if (!ended() || cpu_.wall < length_ / 10) {
      throw Skip("this call did not wait for the kernel");
    }
    trial_.set("cpu_pct", percent(cpu_.process, cpu_.wall));
  }

 private:
  Trial& trial_;
  Micros length_;
  CpuUse cpu_;
  Mapped<Stamp> stamp_;
  Stream stream_;
};

void stream_sync(Busy& busy) {
  busy.launch();
  busy.measure([&] { CUDA_CHECK(cudaStreamSynchronize(busy.stream())); });
}

void device_sync(Busy& busy) {
  busy.launch();
  busy.measure([] { CUDA_CHECK(cudaDeviceSynchronize()); });
}

template <unsigned Flags>
void event_sync(Busy& busy) {
  const Event event(Flags);
  busy.launch();
  CUDA_CHECK(cudaEventRecord(event, busy.stream()));
  busy.measure([&] { CUDA_CHECK(cudaEventSynchronize(event)); });
}

void memcpy_back(Busy& busy) {
  const Buffer device(Memory::device, 4 * KiB);
  const Buffer host(Memory::pageable, 4 * KiB);
  fill_device(device.words(), 7);
  busy.launch();
  busy.measure([&] {
    CUDA_CHECK(cudaMemcpy(host.data(), device.data(), host.bytes(), cudaMemcpyDeviceToHost));
  });
  require(host_holds(host.words(), 7), "the copy delivered wrong bytes");
}

void free_memory(Busy& busy) {
  void* memory = nullptr;
  CUDA_CHECK(cudaMalloc(&memory, 4 * KiB));
  busy.launch();
  busy.measure([&] { CUDA_CHECK(cudaFree(memory)); });
}

// Launches pile up behind the kernel. The last one measured is the one that found the queue full.
void full_queue(Busy& busy) {
  busy.launch();
  spin_until("the kernel to end", [&] {
    busy.measure([&] { empty_kernel(busy.stream()); });
    return busy.ended();
  });
}

constexpr std::array<std::pair<const char*, void (*)(Busy&)>, 7> kCalls{{
    {"stream_sync", stream_sync},
    {"device_sync", device_sync},
    {"event_sync", event_sync<cudaEventDefault>},
    {"blocking_event_sync", event_sync<cudaEventBlockingSync>},
    {"memcpy", memcpy_back},
    {"free", free_memory},
    {"full_queue", full_queue},
}};

// A stream can have a mode of its own. These values differ from the device flags'.
constexpr std::array<std::pair<const char*, cudaSynchronizationPolicy>, 4> kPolicies{{
    {"spin", cudaSyncPolicySpin},
    {"yield", cudaSyncPolicyYield},
    {"blocking", cudaSyncPolicyBlockingSync},
    {"auto", cudaSyncPolicyAuto},
}};

void stream_policy(Busy& busy, cudaSynchronizationPolicy policy) {
  cudaStreamAttrValue value{};
  value.syncPolicy = policy;
  CUDA_CHECK(
      cudaStreamSetAttribute(busy.stream(), cudaStreamAttributeSynchronizationPolicy, &value));
  stream_sync(busy);
}

Body in_mode(Mode mode, Micros length, const std::function<void(Busy&)>& call) {
  return [=](Trial& trial) {
    const ScopedMode scoped(mode);
    Busy busy(trial, length);
    call(busy);
    busy.finish();
  };
}

}  // namespace

void add_calls(Lab& lab) {
  const Micros length = lab.quick() ? 10ms : 20ms;
  auto& calls = lab.experiment("calls", "Which waits obey the device's mode?", {"cpu_pct"});
  calls.as_grid();
  for (const auto& [call_name, call] : kCalls) {
    for (const Mode mode : kModes) {
      // Filling the queue takes several milliseconds of the kernel's time.
      calls.add({{"call", call_name}, {"mode", name(mode)}},
                in_mode(mode, call == full_queue ? 25ms : length, call));
    }
  }

  auto& policies = lab.experiment(
      "policy", "Does a stream's own policy override the device's mode?", {"cpu_pct"});
  policies.as_grid();
  for (const Mode mode : {Mode::spin, Mode::blocking}) {
    for (const auto& policy : kPolicies) {
      policies.add({{"device", name(mode)}, {"stream", policy.first}},
                   in_mode(mode, length, [=](Busy& busy) { stream_policy(busy, policy.second); }));
    }
  }
}

}  // namespace lab
