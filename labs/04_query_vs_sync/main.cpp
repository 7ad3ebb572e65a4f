#include "common/lengths.hpp"
#include "waits.hpp"

namespace lab {
namespace {

// How late does this way of waiting notice the kernel's end, and what does it cost?
void wait_for_kernels(Trial& trial, const Way& way, Micros length, bool random) {
  const std::vector<Micros> lengths =
      log_uniform_lengths(length, random ? 2 : 1, trial.iterations(), trial.repetition());
  Kit kit;
  way.wait(kit);  // The first host function starts a thread.
  kit.useful_work = 0us;

  WaitMeter meter(trial);
  auto next = lengths.begin();
  for (auto _ : trial) {
    spin_kernel(kit.stream, *next++, meter.launching());
    way.wait(kit);
    meter.woke();
  }
  const CpuUse cpu = meter.finish();

  trial.set("thread_pct", percent(cpu.thread, cpu.wall));
  if (kit.useful_work > 0us) {
    trial.set("useful_pct", percent(kit.useful_work, cpu.wall));
  }
}

// What does it cost to ask once?
void query_cost(Trial& trial, bool of_stream, bool busy) {
  need_async_launches();
  const Event event(cudaEventDisableTiming);
  const Stream stream;
  Gate gate(stream);
  CUDA_CHECK(cudaEventRecord(event, stream));
  if (!busy) {
    gate.open();
    CUDA_CHECK(cudaStreamSynchronize(stream));
  }

  std::size_t ready = 0;
  const Instant begin = now();
  for (auto _ : trial) {
    ready += of_stream ? CUDA_READY(cudaStreamQuery(stream)) : CUDA_READY(cudaEventQuery(event));
  }
  trial.set("query_us", (now() - begin) / trial.iterations());
  require(ready == (busy ? 0 : trial.iterations()), "a query gave the wrong answer");
}

void define(Lab& lab) {
  auto& waits = lab.experiment(
      "waits",
      "How late does each way of waiting wake, and at what cost? Random lengths run from half to "
      "twice kernel_us.",
      {"wake_us", tail("wake_us"), "cpu_pct", "thread_pct", "useful_pct"});
  const auto add = [&](Micros length, bool random, long kernels) {
    for (const Way& way : ways_to_wait()) {
      waits.add(
          {{"way", way.name}, {"length", random ? "random" : "steady"}, {"kernel_us", length}},
          kernels, [=](Trial& trial) { wait_for_kernels(trial, way, length, random); });
    }
  };
  add(1ms, false, lab.count(24));
  add(1ms, true, lab.count(32));
  add(10ms, false, std::max(2L, lab.count(4)));

  auto& costs = lab.experiment("query_cost", "What does one query cost?", {"query_us"});
  costs.as_grid();
  for (const bool of_stream : {true, false}) {
    for (const bool busy : {true, false}) {
      costs.add({{"of", of_stream ? "stream" : "event"}, {"state", busy ? "busy" : "done"}},
                lab.count(2000), [=](Trial& trial) { query_cost(trial, of_stream, busy); });
    }
  }
}

}  // namespace
}  // namespace lab

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "04_query_vs_sync",
                      "Should you synchronize, keep asking, or ask to be told?", lab::define);
}
