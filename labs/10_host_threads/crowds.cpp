// What do several waiters cost on one core, as threads or as two processes?
#include <sys/mman.h>
#include <unistd.h>

#include <deque>
#include <synclab/wait.hpp>

#include "common/child.hpp"
#include "common/cores.hpp"
#include "experiments.hpp"
#include "together.hpp"

namespace lab {
namespace {

constexpr Micros kKernel = 1ms;
constexpr int kWarmUps = 6;

struct Way {
  const char* name;
  Mode mode;
  bool is_waiter = false;
};
constexpr std::array<Way, 4> kWays{{{"spin", Mode::spin},
                                    {"yield", Mode::yield},
                                    {"blocking", Mode::blocking},
                                    {"adaptive", Mode::automatic, true}}};

void wait(const Way& way, synclab::Waiter& waiter, cudaStream_t stream) {
  CUDA_CHECK(way.is_waiter ? waiter.wait(stream, {kWaitLimit}) : cudaStreamSynchronize(stream));
}

// The kernels are so small that they all run at once. A step takes longer only for want of the
// core.
void threads_on_one_core(Trial& trial, const Way& way, int threads, long steps) {
  need_prompt_gpu(steps);
  const ScopedMode mode(way.mode);
  const int core = separate_cores().front();
  const std::deque<Stream> streams(threads);
  const CpuUse cpu = together(threads, [&](int number, const Start& start) {
    synclab::Waiter waiter;
    const auto take_steps = [&](long count) {
      for (long step = 0; step < count; ++step) {
        spin_kernel(streams.at(number), kKernel);
        wait(way, waiter, streams.at(number));
      }
    };
    take_steps(way.is_waiter ? kWarmUps : 1);
    const OnCore here(core);
    start();
    take_steps(steps);
  });
  trial.set("step_us", cpu.wall / steps);
  trial.set("cpu_pct", percent(cpu.process, cpu.wall));
}

// A process's loop. Processes take turns on the GPU, so its kernel has fixed work, not fixed
// length.
class Loop {
 public:
  Loop(const Way& way, int core) : way_(way), mode_(way.mode), here_(core) {}

  [[nodiscard]] std::uint32_t calibrate() const {
    return rounds_for(kKernel, kGrid, data_.words());
  }
  void step(std::uint32_t rounds) {
    work_kernel(stream_, kGrid, data_.data(), data_.words().size(), rounds);
    wait(way_, waiter_, stream_);
  }

 private:
  static constexpr Grid kGrid{1, 128};
  Way way_;
  ScopedMode mode_;
  Buffer data_{Memory::device, kGrid.threads * sizeof(Word)};
  Stream stream_;
  OnCore here_;
  synclab::Waiter waiter_;
};

// Memory that a child process gets by its descriptor's number.
class Signals : Immovable {
 public:
  explicit Signals(int descriptor)
      // NOLINTNEXTLINE(bugprone-signed-bitwise)
      : page_(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)) {
    require(page_ != MAP_FAILED, "could not map the memory that the two processes share");
  }
  ~Signals() {
    is_over() = true;
    munmap(page_, kBytes);
  }
  std::atomic<bool>& is_running() { return static_cast<std::atomic<bool>*>(page_)[0]; }
  std::atomic<bool>& is_over() { return static_cast<std::atomic<bool>*>(page_)[1]; }
  static constexpr std::size_t kBytes = 4 * KiB;

 private:
  void* page_;
};

void processes_on_one_core(Trial& trial, int way, bool has_rival) {
  const int core = separate_cores().front();
  static const int kRounds = static_cast<int>(Loop(kWays[0], core).calibrate());
  const Descriptor shared(memfd_create("signals", 0), "memfd_create");
  check_system(ftruncate(shared, Signals::kBytes), "ftruncate");
  std::future<std::vector<double>> rival;
  Signals signals(shared);
  if (has_rival) {
    rival = std::async(std::launch::async, [&] { return ask_child({way, core, kRounds, shared}); });
    // The child has a deadline of its own.
    while (!signals.is_running() && rival.wait_for(1ms) != std::future_status::ready) {
    }
  }
  Loop loop(kWays.at(way), core);
  for (int step = 0; step < kWarmUps; ++step) {
    loop.step(kRounds);
  }
  const CpuMeter meter;
  for (auto _ : trial) {
    loop.step(kRounds);
  }
  const CpuUse cpu = meter.read();
  signals.is_over() = true;
  trial.set("step_us", cpu.wall / trial.iterations());
  trial.set("cpu_pct", percent(cpu.process, cpu.wall) + (has_rival ? rival.get().at(0) : 0));
}

}  // namespace

// Answers with its share of a core, once the other process has joined in.
std::vector<double> be_the_rival(const std::vector<int>& arguments) {
  Signals signals(arguments.at(3));
  Loop loop(kWays.at(arguments.at(0)), arguments.at(1));
  const auto warm_up = [&] {
    for (int step = 0; step < kWarmUps; ++step) {
      loop.step(arguments.at(2));
    }
  };
  warm_up();
  signals.is_running() = true;
  warm_up();
  const CpuMeter meter;
  poll_until(
      "the other process", [&] { return signals.is_over().load(); },
      [&] { loop.step(arguments.at(2)); });
  const CpuUse cpu = meter.read();
  return {percent(cpu.process, cpu.wall)};
}

void add_crowds(Lab& lab) {
  auto& crowd = lab.experiment(
      "crowd", "Threads on one core each launch a kernel of 1 ms and wait for it, again and again.",
      {"step_us", "cpu_pct"});
  crowd.as_grid();
  const long steps = lab.count(16);
  for (const Way& way : kWays) {
    for (const int threads : {1, 2, 4, 8}) {
      crowd.add({{"way", way.name}, {"threads", threads}},
                [=](Trial& trial) { threads_on_one_core(trial, way, threads, steps); });
    }
  }

  auto& pair = lab.experiment("processes", "The same for processes on one core and one GPU.",
                              {"step_us", "cpu_pct"});
  pair.as_grid().once();
  for (int way = 0; way < std::ssize(kWays); ++way) {
    for (const int count : {1, 2}) {
      if (!lab.quick() || count == 1 || kWays.at(way).mode == Mode::blocking) {
        pair.add({{"way", kWays.at(way).name}, {"processes", count}}, lab.count(60),
                 [=](Trial& trial) { processes_on_one_core(trial, way, count == 2); });
      }
    }
  }
}

}  // namespace lab
