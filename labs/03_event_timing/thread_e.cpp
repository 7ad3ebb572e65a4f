// The questions of "Very newbie questions on synchronisation between GPU & CPU, and time
// measurement": host and device each have a timeline, and a clock, of their own.
#include "experiments.hpp"

namespace lab {
namespace {

// Steps: k launches a kernel of 1 unit, c runs a CPU function of 10, and s waits for the kernel.
// How many units lie between an event before them and an event after?
void sequence(Trial& trial, std::string_view steps, Micros unit) {
  const Event start;
  const Event stop;
  Timeline timeline(2, 0);
  const Stream stream;
  int job = Span::kNoJob;

  timeline.call("cudaEventRecord", job, [&] { CUDA_CHECK(cudaEventRecord(start, stream)); });
  for (const char step : steps) {
    if (step == 'k') {
      ++job;
      timeline.call("launch", job,
                    [&] { spin_kernel(stream, unit, timeline.kernel("stream", job)); });
    } else if (step == 'c') {
      timeline.compute(10 * unit);
    } else {
      timeline.wait("cudaStreamSynchronize", job,
                    [&] { CUDA_CHECK(cudaStreamSynchronize(stream)); });
    }
  }
  timeline.call("cudaEventRecord", Span::kNoJob,
                [&] { CUDA_CHECK(cudaEventRecord(stop, stream)); });
  timeline.wait("cudaEventSynchronize", job, [&] { CUDA_CHECK(cudaEventSynchronize(stop)); });

  trial.set("units", elapsed(start, stop) / unit);
  timeline.finish(trial);
}

// Does cudaEventRecord wait for the stream?
void record(Trial& trial) {
  const Event event;
  const Stream stream;
  record_blocked(trial, stream,
                 blocks(stream, [&] { CUDA_CHECK(cudaEventRecord(event, stream)); }));
}

// Does a kernel start if no CUDA call follows its launch? A driver that batches would hold it back.
void unflushed(Trial& trial) {
  const Mapped<Stamp> stamp;
  const Stream stream;
  spin_kernel(stream, 0us, stamp.get());
  const Instant deadline = now() + 200ms;
  spin_until("the kernel to start", [&] { return stamp->begun() || now() > deadline; });
  trial.set("started", stamp->begun());
}

// Does cudaDeviceSynchronize move one clock against the other?
void clock_offset(Trial& trial, bool sync) {
  const ClockFix before = fix_clocks();
  if (sync) {
    empty_kernel(nullptr);
    CUDA_CHECK(cudaDeviceSynchronize());
  }
  const ClockFix after = fix_clocks();
  const auto gpu_step = std::chrono::nanoseconds(after.gpu_ns - before.gpu_ns);
  trial.set("offset_change_us", (after.host - before.host) - gpu_step);
  trial.set("clock_error_us", before.error + after.error);

  // Clocks that an earlier sync had set to each other would not move either. They would agree.
  const Micros calendar =
      std::chrono::system_clock::now().time_since_epoch() - (now() - after.host);
  trial.set("apart_us",
            std::chrono::abs(calendar - Micros(std::chrono::nanoseconds(after.gpu_ns))));
}

}  // namespace

void add_thread_e(Lab& lab) {
  auto& sequences = lab.experiment(
      "sequence", "A kernel is 1 unit and a CPU function 10. What lies between two events?",
      {"units"});
  sequences.also_records({"clock_error_us"});
  const Micros unit = lab.quick() ? 2ms : 10ms;
  for (const auto& steps : {std::pair{"kernel_cpu", "kc"},
                            {"kernel_cpu_kernel", "kck"},
                            {"kernel_sync_cpu_kernel", "ksck"}}) {
    sequences.add({{"steps", steps.first}},
                  [=](Trial& trial) { sequence(trial, steps.second, unit); });
  }

  lab.experiment("record", "Does cudaEventRecord wait for a busy stream?", {yes_no("blocked")})
      .also_records({"control_blocked"})
      .once()
      .add({}, record);
  lab.experiment("unflushed", "Does a launch start within 200 ms, if no CUDA call follows it?",
                 {yes_no("started")})
      .add({}, unflushed);

  auto& offsets = lab.experiment("offset", "Does a device sync set the two clocks to each other?",
                                 {"offset_change_us", "clock_error_us", "apart_us"});
  for (const bool sync : {true, false}) {
    offsets.add({{"between", sync ? "device_sync" : "nothing"}},
                [=](Trial& trial) { clock_offset(trial, sync); });
  }
}

}  // namespace lab
