// What each schedule mode trades: how soon the thread wakes against what the wait costs.
#include <thread>

#include "experiments.hpp"

namespace lab {
namespace {

// How late does cudaStreamSynchronize return, and what does the CPU do meanwhile?
void wait_in_mode(Trial& trial, Mode mode, Micros length) {
  const ScopedMode scoped(mode);
  const Stream stream;
  WaitMeter meter(trial);
  for (auto _ : trial) {
    spin_kernel(stream, length, meter.launching());
    CUDA_CHECK(cudaStreamSynchronize(stream));
    meter.woke();
  }
  const CpuUse cpu = meter.finish();

  trial.set("round_trip_us", median(meter.round_trip_overheads()));
  trial.set("thread_pct", percent(cpu.thread, cpu.wall));
  trial.set("user_pct", percent(cpu.user, cpu.wall));
  trial.set("system_pct", percent(cpu.system, cpu.wall));
  if (cpu.sleeps) {
    trial.set("sleeps", static_cast<double>(*cpu.sleeps) / static_cast<double>(trial.iterations()));
  }
}

// A control: a kernel runs and the thread sleeps. Does the driver poll behind its back?
void nobody_waits(Trial& trial) {
  const Mapped<Stamp> stamp;
  const Stream stream;
  need_async_launches();
  spin_kernel(stream, 50ms, stamp.get());
  poll_until(
      "the kernel to start", [&] { return stamp->begun(); },
      [&] { CUDA_READY(cudaStreamQuery(stream)); });
  const CpuMeter meter;
  std::this_thread::sleep_for(45ms);
  const CpuUse cpu = meter.read();
  trial.set("cpu_pct", percent(cpu.process, cpu.wall));
}

// A control for both meters: the thread watches the kernel's own last write, with no CUDA call.
// It must read as a whole core, and as a wake-up of about one trip across the bus.
void watch_memory(Trial& trial) {
  const Stream stream;
  WaitMeter meter(trial);
  for (auto _ : trial) {
    Stamp* stamp = meter.launching();
    spin_kernel(stream, 10ms, stamp);
    CUDA_READY(cudaStreamQuery(stream));  // Sends a batched launch on its way.
    spin_until("the kernel's stamp", [&] { return stamp->ended(); });
    meter.woke();
  }
  meter.finish();
}

// Can the runtime API alone choose this mode, on a context that is already running?
void set_flag(Trial& trial, Mode mode) {
  const cudaError_t status = cudaSetDeviceFlags(static_cast<unsigned>(mode));
  trial.set("reads_back", status == cudaSuccess && current_mode() == mode);
  cudaGetLastError();  // A refusal is this case's answer, and no error of the next.
  CUDA_CHECK(cudaSetDeviceFlags(cudaDeviceScheduleAuto));
}

}  // namespace

void add_modes(Lab& lab) {
  auto& wake = lab.experiment(
      "wake",
      "How late does cudaStreamSynchronize return after the kernel's last act, and at what cost? "
      "thread, user and system are shares of a core; sleeps are voluntary switches in a wait.",
      {"wake_us", tail("wake_us"), "cpu_pct", "thread_pct", "user_pct", "system_pct", "sleeps"});
  // Linux tells user from system time by sampling, a few hundred times a second. So this takes
  // long.
  auto& split = lab.experiment("split", "Where is the time of a spinning wait spent?",
                               {"user_pct", "system_pct"});
  split.repetitions = 3 * lab.repetitions();
  auto& control =
      lab.experiment("control", "Do the meters read 0% for a sleeper, and 100% for a spinner?",
                     {"wake_us", "cpu_pct"});
  auto& flags = lab.experiment("flags", "Does cudaSetDeviceFlags switch a live context?",
                               {yes_no("reads_back")});
  flags.once();
  split.also_records({"wake_us", "cpu_pct", "thread_pct", "round_trip_us", "sleeps"});
  wake.also_records({"round_trip_us"});

  const std::array<std::pair<Micros, long>, 5> lengths{
      {{10us, 300}, {100us, 120}, {1ms, 60}, {10ms, 6}, {100ms, 1}}};
  for (const auto& [length, waits] : lengths) {
    for (const Mode mode : kModes) {
      wake.add({{"mode", name(mode)}, {"kernel_us", length}}, lab.count(waits),
               [mode, length = length](Trial& trial) { wait_in_mode(trial, mode, length); });
    }
  }
  for (const auto& [mode, length] : {std::pair{Mode::yield, 250ms}, {Mode::automatic, 50ms}}) {
    split.add({{"mode", name(mode)}}, 1,
              [mode = mode, length = lab.quick() ? length / 4 : length](Trial& trial) {
                wait_in_mode(trial, mode, length);
              });
  }
  control.add({{"thread", "sleeps"}}, nobody_waits);
  control.add({{"thread", "watches_memory"}}, 4, watch_memory);
  for (const Mode mode : kModes) {
    flags.add({{"mode", name(mode)}}, [=](Trial& trial) { set_flag(trial, mode); });
  }
}

}  // namespace lab
