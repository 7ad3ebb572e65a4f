// One kernel of known length, timed in every way. The kernel's own clock is the judge.
#include <ctime>

#include "experiments.hpp"

namespace lab {
namespace {

struct Bench {
  // On the device: writing to host memory would add to the time between the events.
  Buffer stamp{Memory::device, sizeof(Stamp)};
  Event start;
  Event stop;
  Stream stream;

  void launch(Micros length) const {
    spin_kernel(stream, length, reinterpret_cast<Stamp*>(stamp.data()));
  }
  [[nodiscard]] Micros own_length() const {
    Stamp copy{};
    CUDA_CHECK(cudaMemcpy(&copy, stamp.data(), sizeof copy, cudaMemcpyDeviceToHost));
    return copy.length();
  }
};

Micros host_no_sync(const Bench& bench, Micros length) {
  return time_of([&] { bench.launch(length); });
}

Micros host_sync(const Bench& bench, Micros length) {
  return time_of([&] {
    bench.launch(length);
    CUDA_CHECK(cudaStreamSynchronize(bench.stream));
  });
}

// On Linux, clock() counts CPU time. It matches the wall clock only while the wait spins.
Micros c_clock(const Bench& bench, Micros length) {
  const std::clock_t begin = std::clock();
  bench.launch(length);
  CUDA_CHECK(cudaStreamSynchronize(bench.stream));
  return std::chrono::duration<double>(static_cast<double>(std::clock() - begin) / CLOCKS_PER_SEC);
}

// The idle GPU records the first event at once, while the host is still busy launching.
Micros events(const Bench& bench, Micros length) {
  CUDA_CHECK(cudaEventRecord(bench.start, bench.stream));
  bench.launch(length);
  CUDA_CHECK(cudaEventRecord(bench.stop, bench.stream));
  CUDA_CHECK(cudaEventSynchronize(bench.stop));
  return elapsed(bench.start, bench.stop);
}

// All three are queued before the GPU sees any of them, so the host's pace drops out.
Micros gated_events(const Bench& bench, Micros length) {
  need_async_launches();
  Gate gate(bench.stream);
  CUDA_CHECK(cudaEventRecord(bench.start, bench.stream));
  bench.launch(length);
  CUDA_CHECK(cudaEventRecord(bench.stop, bench.stream));
  gate.open();
  CUDA_CHECK(cudaEventSynchronize(bench.stop));
  return elapsed(bench.start, bench.stop);
}

// What is left is the GPU's cost of starting and retiring a kernel. One of zero length has it too.
Micros gated_less_zero(const Bench& bench, Micros length) {
  const Micros fixed_cost = gated_events(bench, 0us);
  return gated_events(bench, length) - fixed_cost;
}

struct Method {
  const char* name;
  Micros (*read)(const Bench&, Micros);
  Mode mode = Mode::automatic;
};

constexpr std::array<Method, 7> kMethods{{
    {"host_no_sync", host_no_sync},
    {"host_sync", host_sync},
    {"clock", c_clock},
    {"clock_blocking", c_clock, Mode::blocking},
    {"events", events},
    {"gated_events", gated_events},
    {"gated_less_zero", gated_less_zero},
}};

// What does the method read, and how far is that from what the kernel saw?
void time_kernel(Trial& trial, const Method& method, Micros length) {
  const ScopedMode mode(method.mode);
  const Bench bench;
  events(bench, 0us);  // A stream and an event are slower on their first use.

  std::vector<Micros> own;
  std::vector<Micros> errors;
  for (auto _ : trial) {
    const Micros reading = method.read(bench, length);
    CUDA_CHECK(cudaStreamSynchronize(bench.stream));
    trial.sample("read_us", reading);
    own.push_back(bench.own_length());
    errors.push_back(reading - own.back());
  }
  trial.set("own_us", median(own));
  trial.set("error_us", median(errors));
}

}  // namespace

void add_methods(Lab& lab) {
  auto& methods = lab.experiment(
      "methods", "What does each method read, and how far is that from the kernel's own clock?",
      {"read_us", "error_us"});
  methods.as_grid().also_records({"own_us"});
  const std::array<std::pair<Micros, long>, 5> lengths{
      {{1us, 32}, {10us, 32}, {100us, 32}, {1ms, 16}, {10ms, 2}}};
  for (const Method& method : kMethods) {
    for (const auto& [length, readings] : lengths) {
      methods.add({{"method", method.name}, {"kernel_us", length}}, lab.count(readings),
                  [method, length = length](Trial& trial) { time_kernel(trial, method, length); });
    }
  }
}

}  // namespace lab
