// Four ways to get a wrong reading from two events, each beside its fix.
#include "experiments.hpp"

namespace lab {
namespace {

constexpr Micros kKernel = 10ms;

struct Timer {
  Event start;
  Event stop;

  [[nodiscard]] Micros read() const {
    CUDA_CHECK(cudaEventSynchronize(stop));
    return elapsed(start, stop);
  }
};

// A CPU function stands between the launch and the second event. Fix: record the event first.
void cpu_between(Trial& trial, bool fixed, Micros cpu_work) {
  const Timer timer;
  const Stream stream;
  CUDA_CHECK(cudaEventRecord(timer.start, stream));
  spin_kernel(stream, kKernel);
  if (fixed) {
    CUDA_CHECK(cudaEventRecord(timer.stop, stream));
    compute_for(cpu_work);
  } else {
    compute_for(cpu_work);
    CUDA_CHECK(cudaEventRecord(timer.stop, stream));
  }
  trial.set("read_us", timer.read());
  trial.set("kernel_us", kKernel);
}

// The events go into another stream than the kernel. Fix: use the kernel's stream.
void wrong_stream(Trial& trial, bool fixed) {
  const Timer timer;
  const Stream stream(cudaStreamNonBlocking);
  cudaStream_t timed = fixed ? stream : cudaStreamLegacy;
  CUDA_CHECK(cudaEventRecord(timer.start, timed));
  spin_kernel(stream, kKernel);
  CUDA_CHECK(cudaEventRecord(timer.stop, timed));
  trial.set("read_us", timer.read());
}

// Another stream's kernel competes for the GPU. Fix: let it finish first.
void other_stream(Trial& trial, bool fixed) {
  const Grid grid = full_grid();
  const std::size_t words = std::size_t{grid.blocks} * grid.threads;
  const Buffer mine(Memory::device, words * sizeof(Word));
  const Buffer theirs(Memory::device, words * sizeof(Word));
  static const std::uint32_t kRounds = rounds_for(kKernel, grid, mine.words());
  const Timer timer;
  const Stream stream;
  const Stream other;

  work_kernel(other, grid, theirs.data(), words, 2 * kRounds);
  if (fixed) {
    CUDA_CHECK(cudaDeviceSynchronize());
  }
  CUDA_CHECK(cudaEventRecord(timer.start, stream));
  work_kernel(stream, grid, mine.data(), words, kRounds);
  CUDA_CHECK(cudaEventRecord(timer.stop, stream));
  trial.set("read_us", timer.read());
}

// The time is read before the second event has happened, and the status is ignored, so the program
// prints the 0 that it started with. Fix: synchronize on the event.
void too_early(Trial& trial, bool fixed) {
  need_async_launches();
  const Timer timer;
  const Stream stream;
  Gate gate(stream);
  CUDA_CHECK(cudaEventRecord(timer.start, stream));
  spin_kernel(stream, kKernel);
  CUDA_CHECK(cudaEventRecord(timer.stop, stream));
  if (fixed) {
    gate.open();
    CUDA_CHECK(cudaEventSynchronize(timer.stop));
  }
  float milliseconds = 0;
  trial.set("not_ready", !CUDA_READY(cudaEventElapsedTime(&milliseconds, timer.start, timer.stop)));
  trial.set("read_us", 1000 * milliseconds);
}

const char* version(bool fixed) { return fixed ? "fixed" : "faulty"; }

}  // namespace

void add_pitfalls(Lab& lab) {
  auto& between = lab.experiment(
      "cpu_between", "A 10 ms kernel, with a CPU function before the second event or after it.",
      {"read_us"});
  between.as_grid().also_records({"kernel_us"});
  for (const bool fixed : {false, true}) {
    for (const Micros cpu_work : {2ms, 5ms, 10ms, 15ms, 25ms}) {
      between.add({{"version", version(fixed)}, {"cpu_us", cpu_work}},
                  [=](Trial& trial) { cpu_between(trial, fixed, cpu_work); });
    }
  }

  auto& pitfalls = lab.experiment("pitfalls", "Three more ways to misread a kernel of 10 ms.",
                                  {"read_us", yes_no("not_ready")});
  for (const auto& pitfall : {std::pair{"wrong_stream", &wrong_stream},
                              {"other_stream", &other_stream},
                              {"too_early", &too_early}}) {
    for (const bool fixed : {false, true}) {
      pitfalls.add({{"pitfall", pitfall.first}, {"version", version(fixed)}},
                   [=](Trial& trial) { pitfall.second(trial, fixed); });
    }
  }
}

}  // namespace lab
