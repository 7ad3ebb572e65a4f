// What real programs do, and a loop of equal kernels does not.
#include <future>
#include <numeric>
#include <optional>
#include <synclab/wait.hpp>

#include "common/lengths.hpp"
#include "experiments.hpp"

namespace lab {
namespace {

struct Step {
  Micros kernel;
  Micros host_work{};  // Between the launch and the wait.
  bool counts = true;  // Whether its round trip is one of those that the case is about.
};

struct Script {
  std::vector<Step> lessons;  // What a way that learns sees before it is measured.
  std::vector<Step> steps;
};

// Kernels of 10 ms, and one in 20, at a random place, of 50 us. Only the short ones count.
Script rare_short(std::size_t count, unsigned seed) {
  Script script{std::vector(8, Step{10ms}), {}};
  script.lessons.insert(script.lessons.end(), {{50us}, {10ms}});
  for (const double fraction : spread_fractions(count, seed)) {
    script.steps.push_back(fraction < 0.05 ? Step{50us} : Step{10ms, 0us, false});
  }
  return script;
}

Script cycle(std::size_t count, unsigned /*seed*/) {
  constexpr std::array<Micros, 6> kLengths{200us, 3ms, 500us, 5ms, 1ms, 2ms};
  Script script;
  for (std::size_t i = 0; i < 36 + count; ++i) {
    (i < 36 ? script.lessons : script.steps).push_back({kLengths.at(i % kLengths.size())});
  }
  return script;
}

Script host_work(std::size_t count, unsigned seed) {
  Script script;
  for (const double fraction : spread_fractions(24 + count, seed)) {
    (script.lessons.size() < 24 ? script.lessons : script.steps).push_back({1ms, fraction * 300us});
  }
  return script;
}

Script long_kernels(std::size_t count, unsigned /*seed*/) {
  return {std::vector(8, Step{10ms}), std::vector(count, Step{10ms})};
}

// Another thread, which is in one long wait for as long as this lives.
class Neighbour {
 public:
  explicit Neighbour(const Wait& wait)
      : gate_(stream_), thread_(std::async(std::launch::async, wait, cudaStream_t{stream_}, 0us)) {}
  void finish() {
    require(!gate_.gave_up(), "the other thread's wait ended too soon");
    gate_.open();
    thread_.get();
  }

 private:
  Stream stream_{cudaStreamNonBlocking};
  Gate gate_;
  std::future<void> thread_;
};

enum class Company : std::uint8_t { alone, same_waiter, own_waiter };

struct Work {
  const char* name;
  Script (*script)(std::size_t count, unsigned seed);
  long waits;
  Company company = Company::alone;
};

// How long does a step take beyond its kernel, and what does the CPU do beyond its own work?
void play(Trial& trial, const Way& way, const Work& work) {
  const ScopedMode mode(way.mode);
  const Wait wait = way.make();
  const Script script = work.script(trial.iterations(), trial.repetition());
  WakeLog log(trial.iterations());
  const Stream stream(cudaStreamNonBlocking);
  std::optional<Neighbour> neighbour;
  if (work.company != Company::alone) {
    need_async_launches();
    neighbour.emplace(work.company == Company::same_waiter ? wait : way.make());
  }
  const auto take = [&](const Step& step, Stamp* stamp) {
    spin_kernel(stream, step.kernel, stamp);
    compute_for(step.host_work);
    wait(stream, 0us);
  };
  for (const Step& lesson :
       std::span(script.lessons).first(way.learns ? script.lessons.size() : 1)) {
    take(lesson, nullptr);
  }

  Micros own_work{};
  auto step = script.steps.begin();
  const CpuMeter meter;
  for (auto _ : trial) {
    take(*step, log.launching());
    log.woke();
    own_work += step++->host_work;
  }
  const CpuUse cpu = meter.read();
  if (neighbour) {
    neighbour->finish();
  }

  std::vector<Micros> trips;
  step = script.steps.begin();
  for (const Micros overhead : log.round_trip_overheads()) {
    if (step++->counts) {
      trips.push_back(overhead);
      trial.sample("round_trip_us", overhead);
    }
  }
  trial.set("mean_round_trip_us",
            std::accumulate(trips.begin(), trips.end(), Micros{}) / trips.size());
  trial.set("cpu_pct", percent(cpu.process - own_work, cpu.wall));
}

// How long does the stream stand still between two kernels, with a Notifier's mark between them?
void mark_between(Trial& trial, bool marked) {
  const synclab::Notifier notifier;
  const Mapped<Stamp> stamps(2);
  const Stream stream;
  CUDA_CHECK(notifier.mark(stream));  // The first callback starts a thread.
  for (auto _ : trial) {
    spin_kernel(stream, 500us, &stamps[0]);
    if (marked) {
      CUDA_CHECK(notifier.mark(stream));
    }
    spin_kernel(stream, 0us, &stamps[1]);
    CUDA_CHECK(cudaStreamSynchronize(stream));
    trial.sample("gap_us", std::chrono::nanoseconds(stamps[1].begin_ns - stamps[0].end_ns));
  }
}

}  // namespace

void add_awkward_work(Lab& lab) {
  auto& awkward = lab.experiment(
      "awkward",
      "Launch to return, less the kernel. rare_short: 10 ms kernels, and one in 20 of 50 us, which "
      "alone count. cycle: six lengths in turn. host_work: 0 to 300 us before the wait, left out "
      "of "
      "cpu_pct. The last two: 10 ms kernels, while another thread waits too.",
      {"round_trip_us", "mean_round_trip_us", "cpu_pct"});
  const long rounds = lab.effort() == Effort::thorough ? 2 : 1;
  for (const Work& work :
       {Work{"rare_short", rare_short, 20 * rounds}, Work{"cycle", cycle, 6 * lab.count(6)},
        Work{"host_work", host_work, lab.count(60)},
        Work{"same_waiter", long_kernels, lab.count(8), Company::same_waiter},
        Work{"own_waiter", long_kernels, lab.count(8), Company::own_waiter}}) {
    for (const Way& way : {library(), synchronize(Mode::spin), synchronize(Mode::blocking)}) {
      if (way.learns || work.company != Company::own_waiter) {
        awkward.add({{"work", work.name}, {"way", way.name}}, work.waits,
                    [=](Trial& trial) { play(trial, way, work); });
      }
    }
  }

  auto& marks = lab.experiment("mark", "Does a Notifier's mark hold up its stream?", {"gap_us"});
  for (const bool marked : {false, true}) {
    marks.add({{"between", marked ? "mark" : "nothing"}}, lab.count(20),
              [=](Trial& trial) { mark_between(trial, marked); });
  }
}

}  // namespace lab
