// How fast the library learns a new length, and whether it lasts.
#include <malloc.h>

#include <algorithm>
#include <optional>

#include "common/lengths.hpp"
#include "experiments.hpp"

namespace lab {
namespace {

constexpr long kLearning = 10;  // Waits after a jump that are not yet expected to be steady.

// The library has seen nothing but `from` (or nothing at all, if that is 0). Now come kernels of
// `to`.
void jump(Trial& trial, Micros from, Micros to) {
  const Wait wait = library().make();
  WakeLog log(trial.iterations());
  const Stream stream;
  for (int i = 0; i < 32 && from > 0us; ++i) {
    spin_kernel(stream, from);
    wait(stream, from);
  }

  const ClockFix before = fix_clocks();
  std::optional<CpuMeter> settled;
  long waits = 0;
  for (auto _ : trial) {
    if (waits++ == kLearning) {
      settled.emplace();
    }
    spin_kernel(stream, to, log.launching());
    wait(stream, to);
    log.woke();
  }
  const CpuUse cpu = settled.value_or(CpuMeter()).read();

  const std::vector<Micros> delays = log.wake_ups(GpuClock(before, fix_clocks()));
  for (const Micros delay : delays) {
    trial.sample("wake_us", delay);
  }
  trial.set("worst_us", *std::max_element(delays.begin(), delays.end()));
  trial.set("settled_wake_us", median({delays.begin() + kLearning, delays.end()}));
  trial.set("settled_cpu_pct", percent(cpu.process, cpu.wall));
}

// Very many short waits. Does any return early, and does the heap grow?
void soak(Trial& trial) {
  const Wait wait = library().make();
  const std::vector<Micros> lengths = log_uniform_lengths(8us, 8, 1000, 0);
  const Mapped<Stamp> stamp;
  const Stream stream;
  std::size_t waits = 0;
  std::size_t early = 0;
  std::size_t heap_before = 0;
  for (auto _ : trial) {
    if (waits == trial.iterations() / 10) {
      heap_before = mallinfo2().uordblks;
    }
    stamp->end_ns = 0;
    spin_kernel(stream, lengths[waits++ % lengths.size()], stamp.get());
    wait(stream, 0us);
    early += stamp->ended() ? 0 : 1;
  }
  const std::size_t heap_after = mallinfo2().uordblks;
  trial.set("waits", waits);
  trial.set("early", early);
  trial.set("heap_growth_bytes",
            static_cast<double>(heap_after) - static_cast<double>(heap_before));
  require(early == 0, "a wait returned before its kernel had ended");
}

}  // namespace

void add_learning(Lab& lab) {
  auto& jumps = lab.experiment("jump",
                               "The length jumps, or the library starts from nothing (0). How late "
                               "is the worst of the next 20 "
                               "waits, and how are the last ten?",
                               {"worst_us", "settled_wake_us", "settled_cpu_pct"});
  jumps.also_records({"wake_us"});
  for (const auto& lengths : {std::pair{0ms, 1ms}, {1ms, 10ms}, {10ms, 1ms}}) {
    const Micros from = lengths.first;
    const Micros to = lengths.second;
    jumps.add({{"from_us", from}, {"to_us", to}}, 2 * kLearning,
              [=](Trial& trial) { jump(trial, from, to); });
  }

  lab.experiment("soak", "Kernels of 1 to 64 us, one after another.",
                 {"waits", "early", "heap_growth_bytes"})
      .once()
      .add({}, lab.effort() == Effort::thorough ? 200'000 : lab.count(20'000), soak);
}

}  // namespace lab
