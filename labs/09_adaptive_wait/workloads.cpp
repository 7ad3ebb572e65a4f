// Every way of waiting, on every kind of work.
#include "common/cores.hpp"
#include "common/lengths.hpp"
#include "common/worker.hpp"
#include "experiments.hpp"

namespace lab {
namespace {

using Lengths = std::vector<Micros> (*)(Micros middle, std::size_t count, unsigned seed);

std::vector<Micros> steady(Micros middle, std::size_t count, unsigned seed) {
  return log_uniform_lengths(middle, 1, count, seed);
}

std::vector<Micros> jitter(Micros middle, std::size_t count, unsigned seed) {
  std::vector<Micros> lengths;
  for (const double fraction : spread_fractions(count, seed)) {
    lengths.push_back(middle * (0.95 + 0.1 * fraction));
  }
  return lengths;
}

std::vector<Micros> random(Micros middle, std::size_t count, unsigned seed) {
  return log_uniform_lengths(middle, 2, count, seed);
}

std::vector<Micros> pattern(Micros middle, std::size_t count, unsigned /*seed*/) {
  std::vector<Micros> lengths(count);
  for (std::size_t i = 0; i < count; ++i) {
    lengths[i] = middle * std::array{0.3, 1.0, 3.0}.at(i % 3);
  }
  return lengths;
}

// Ten times as long from the middle of the series on, which no warm-up has shown.
std::vector<Micros> sudden(Micros middle, std::size_t count, unsigned /*seed*/) {
  std::vector<Micros> lengths(count, middle);
  std::fill(lengths.begin() + std::ssize(lengths) / 2, lengths.end(), 10 * middle);
  return lengths;
}

struct Workload {
  const char* name;
  Lengths lengths;
  Micros middle;
  long waits;
};

// A way that learns sees this many waits before it is measured. The experiment "jump" shows what
// those first waits cost. The others only need their first wait out of the way.
std::size_t warm_ups(const Way& way, Micros length) {
  return way.learns ? (length > 10ms ? 6 : 12) : 1;
}

void timed_kernels(Trial& trial, const Way& way, const Workload& load) {
  const ScopedMode mode(way.mode);
  const Wait wait = way.make();
  const Stream stream;
  const Lengths before = load.lengths == sudden ? steady : load.lengths;
  for (const Micros length : before(load.middle, warm_ups(way, load.middle), ~trial.repetition())) {
    spin_kernel(stream, length);
    wait(stream, length);
  }

  const std::vector<Micros> lengths =
      load.lengths(load.middle, trial.iterations(), trial.repetition());
  auto length = lengths.begin();
  WaitMeter meter(trial);
  for (auto _ : trial) {
    spin_kernel(stream, *length, meter.launching());
    wait(stream, *length++);
    meter.woke();
  }
  meter.finish();
}

// Copy in, three kernels of fixed work, copy out. Nobody sets its length.
void real_loop(Trial& trial, const Way& way) {
  const ScopedMode mode(way.mode);
  const Wait wait = way.make();
  const Grid grid = full_grid();
  const Buffer host(Memory::pinned, 4 * MiB);
  const Buffer device(Memory::device, 4 * MiB);
  const Stream stream;
  std::uint64_t rounds_done = 0;
  const auto step = [&](Stamp* stamp) {
    CUDA_CHECK(
        cudaMemcpyAsync(device.data(), host.data(), 4 * MiB, cudaMemcpyHostToDevice, stream));
    for (const std::uint32_t rounds : {1500, 4500, 3000}) {
      work_kernel(stream, grid, device.data(), device.words().size(), rounds);
      rounds_done += rounds;
    }
    CUDA_CHECK(
        cudaMemcpyAsync(host.data(), device.data(), 4 * MiB, cudaMemcpyDeviceToHost, stream));
    spin_kernel(stream, 0us, stamp);  // Only there to tell the time.
    wait(stream, 0us);
  };
  fill_host(host.words(), 0);
  for (std::size_t i = 0; i < warm_ups(way, 0us); ++i) {
    step(nullptr);
  }

  WaitMeter meter(trial);
  for (auto _ : trial) {
    step(meter.launching());
    meter.woke();
  }
  trial.set("step_us", meter.finish().wall / trial.iterations());
  require(holds_worked(host.words(), 0, rounds_done), "the loop's output is wrong");
}

// Kernels of 1 ms, with a worker on the waiter's core.
void shared_core(Trial& trial, const Way& way) {
  const ScopedMode mode(way.mode);
  const Wait wait = way.make();
  const int core = separate_cores().front();
  WakeLog log(trial.iterations());
  const Stream stream;
  for (std::size_t i = 0; i < warm_ups(way, 1ms); ++i) {
    spin_kernel(stream, 1ms);
    wait(stream, 1ms);
  }
  Worker worker(core, kWaitLimit);
  const OnCore here(core);

  const ClockFix before = fix_clocks();
  worker.go();
  for (auto _ : trial) {
    spin_kernel(stream, 1ms, log.launching());
    wait(stream, 1ms);
    log.woke();
  }
  worker.stop();
  trial.set("kept_pct", worker.kept_pct());
  for (const Micros delay : log.wake_ups(GpuClock(before, fix_clocks()))) {
    trial.sample("wake_us", delay);
  }
}

}  // namespace

void add_workloads(Lab& lab) {
  // A p99 takes 300 samples, and at 10 ms only a thorough run has the time.
  const long of_10ms = lab.effort() == Effort::thorough ? 30 : std::max(3L, lab.count(6));
  std::vector<Workload> loads{
      {"steady", steady, 10us, lab.count(100)}, {"steady", steady, 100us, lab.count(80)},
      {"steady", steady, 1ms, lab.count(60)},   {"steady", steady, 10ms, of_10ms},
      {"steady", steady, 100ms, lab.count(2)},  {"jitter", jitter, 1ms, lab.count(30)},
      {"jitter", jitter, 10ms, lab.count(5)},   {"random", random, 1ms, lab.count(40)},
      {"random", random, 10ms, lab.count(8)},   {"pattern", pattern, 1ms, lab.count(24)},
      {"sudden", sudden, 1ms, lab.count(10)},
  };
  std::erase_if(loads, [&](const Workload& load) { return lab.quick() && load.middle > 10ms; });

  auto& waits = lab.experiment(
      "waits",
      "How late does each way wake, and at what cost? Lengths are steady, within 5% (jitter), from "
      "half "
      "to twice (random), a pattern of 0.3, 1 and 3 times, or suddenly 10 times kernel_us.",
      {"wake_us", tail("wake_us"), "cpu_pct"});
  for (const Workload& load : loads) {
    std::vector<Way> ways = all_ways();
    if (load.lengths == random && load.middle == 1ms) {
      ways.insert(ways.end(),
                  {library("thrift_0.3", 0.3), library("thrift_4", 4), library("hinted", 1, true)});
    }
    if (load.lengths == steady && (load.middle == 1ms || load.middle == 10ms)) {
      ways.push_back(notifier());
    }
    if (lab.quick() && load.lengths != steady) {
      std::erase_if(ways,
                    [](const Way& way) { return way.name == "yield" || way.name == "poll_15us"; });
    }
    for (const Way& way : ways) {
      waits.add({{"length", load.name}, {"kernel_us", load.middle}, {"way", way.name}}, load.waits,
                [=](Trial& trial) { timed_kernels(trial, way, load); });
    }
  }

  auto& loops =
      lab.experiment("loop", "The same for a real loop: copy in, three kernels, copy out.",
                     {"wake_us", tail("wake_us"), "cpu_pct", "step_us"});
  auto& shared = lab.experiment("shared", "Kernels of 1 ms, with a worker on the waiter's core.",
                                {"wake_us", tail("wake_us"), "kept_pct"});
  for (const Way& way : all_ways()) {
    loops.add({{"way", way.name}}, lab.count(30), [=](Trial& trial) { real_loop(trial, way); });
    shared.add({{"way", way.name}}, lab.count(24), [=](Trial& trial) { shared_core(trial, way); });
  }
}

}  // namespace lab
