// The first three things to know: a launch returns at once, a stream is a queue, and a launch that
// fails says so only when it is asked.
#include "common/lab.hpp"
#include "kernels.hpp"

namespace lab {
namespace {

// Does the launch call take as long as its kernel?
void launch_and_wait(Trial& trial, Micros length) {
  const Stream stream;
  empty_kernel(stream);  // A warm-up.
  CUDA_CHECK(cudaStreamSynchronize(stream));
  for (auto _ : trial) {
    const Instant begin = now();
    spin_kernel(stream, length);
    trial.sample("launch_us", now() - begin);
    CUDA_CHECK(cudaStreamSynchronize(stream));
    trial.sample("done_us", now() - begin);
  }
}

// What does the host do, while the GPU works through three kernels?
void queue_three(Trial& trial) {
  constexpr int kKernels = 3;
  Timeline timeline(kKernels, 0);
  const Stream stream;
  empty_kernel(stream);
  CUDA_CHECK(cudaStreamSynchronize(stream));
  for (int job = 0; job < kKernels; ++job) {
    timeline.call("launch", job,
                  [&] { spin_kernel(stream, 100us, timeline.kernel("stream", job)); });
  }
  timeline.compute(150us);
  timeline.wait("cudaStreamSynchronize", kKernels - 1,
                [&] { CUDA_CHECK(cudaStreamSynchronize(stream)); });
  timeline.finish(trial);
}

// A block may have 1,024 threads at most. Which call tells you that you asked for more?
void launch_with(Trial& trial, unsigned threads) {
  const Mapped<Word> ran;
  unchecked_kernel(threads, ran.get());
  trial.set("sync_fails", cudaDeviceSynchronize() != cudaSuccess);
  trial.set("last_error", cudaGetLastError() != cudaSuccess);
  trial.set("ran", ran[0]);
}

void define(Lab& lab) {
  auto& launch = lab.experiment("launch", "When does a launch return, and when is its kernel done?",
                                {"launch_us", "done_us"});
  for (const Micros length : {100us, 1000us, 10'000us}) {
    launch.add({{"kernel_us", length}}, lab.count(5),
               [=](Trial& trial) { launch_and_wait(trial, length); });
  }

  lab.experiment("queue", "Three kernels of 100 us, recorded for a timeline.", {"clock_error_us"})
      .add({}, queue_three);

  auto& errors = lab.experiment("errors", "Does the kernel run, and which call reports an error?",
                                {yes_no("ran"), yes_no("sync_fails"), yes_no("last_error")});
  for (const unsigned threads : {1024, 2048}) {
    errors.once().add({{"threads", threads}}, [=](Trial& trial) { launch_with(trial, threads); });
  }
}

}  // namespace
}  // namespace lab

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "00_first_launch", "What happens when you launch a kernel?",
                      lab::define);
}
