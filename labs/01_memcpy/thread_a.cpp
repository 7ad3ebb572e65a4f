// The program of "CPU Spins while waiting for GPU to finish computation": a long kernel in a
// created stream, then 4 KiB copied back. As asked, as answered, and mended in two steps.
#include "experiments.hpp"

namespace lab {
namespace {

constexpr Micros kKernel = 20ms;
constexpr std::size_t kBytes = 4 * KiB;

struct Program {
  const char* name;
  Mode mode;
  Memory memory;
  bool async;
};

constexpr std::array<Program, 4> kPrograms{{
    {"as_asked", Mode::yield, Memory::pageable, false},
    {"as_answered", Mode::yield, Memory::pageable, true},
    {"pinned", Mode::yield, Memory::pinned, true},
    {"pinned_blocking", Mode::blocking, Memory::pinned, true},
}};

// In which call does the program wait, and what does the wait cost?
void run(Trial& trial, const Program& program) {
  const ScopedMode mode(program.mode);
  const Buffer device(Memory::device, kBytes);
  const Buffer host(program.memory, kBytes);
  const Stream stream;
  const auto copy_back = [&] {
    if (program.async) {
      CUDA_CHECK(
          cudaMemcpyAsync(host.data(), device.data(), kBytes, cudaMemcpyDeviceToHost, stream));
    } else {
      CUDA_CHECK(cudaMemcpy(host.data(), device.data(), kBytes, cudaMemcpyDeviceToHost));
    }
  };
  const bool blocked = blocks(stream, copy_back);
  record_blocked(trial, stream, blocked);

  fill_device(device.words(), 100);
  Timeline timeline(1, 1);
  const CpuMeter meter;
  timeline.call("launch", 0, [&] {
    increment_kernel(stream, kKernel, device.data(), device.data(), device.words().size(),
                     timeline.kernel("stream", 0));
  });
  timeline.copy("stream", program.async ? stream : cudaStreamLegacy, [&] {
    const char* label = program.async ? "cudaMemcpyAsync" : "cudaMemcpy";
    trial.set("copy_call_us", time_of([&] {
                blocked ? timeline.wait(label, 0, copy_back) : timeline.call(label, 0, copy_back);
              }));
  });
  if (program.async) {
    timeline.wait("cudaStreamSynchronize", 0, [&] { CUDA_CHECK(cudaStreamSynchronize(stream)); });
  }
  const CpuUse cpu = meter.read();

  require(host_holds(host.words(), 101), "the program did not get the kernel's result");
  trial.set("cpu_pct", percent(cpu.process, cpu.wall));
  timeline.finish(trial);
}

}  // namespace

void add_thread_a(Lab& lab) {
  auto& programs = lab.experiment(
      "thread_a", "A 20 ms kernel, then 4 KiB copied back. Does the forum's fix free the CPU?",
      {yes_no("blocked"), "copy_call_us", "cpu_pct"});
  programs.also_records({"control_blocked", "clock_error_us"});
  for (const Program& program : kPrograms) {
    programs.add({{"program", program.name}}, [=](Trial& trial) { run(trial, program); });
  }
}

}  // namespace lab
