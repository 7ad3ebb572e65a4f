// The first launch of a process also loads the kernel, and events around it count that.
#include "common/child.hpp"
#include "experiments.hpp"

namespace lab {
namespace {

constexpr Micros kKernel = 10us;

void cold_launch(Trial& trial) {
  for (auto _ : trial) {
    const std::vector<double> readings = ask_child();
    trial.sample("first_us", Micros(readings.at(0)));
    trial.sample("warmed_up_us", Micros(readings.at(1)));
  }
}

}  // namespace

std::vector<double> first_and_later_reading(const std::vector<int>& /*arguments*/) {
  const Event start;
  const Event stop;
  const Stream stream;
  const auto reading = [&] {
    CUDA_CHECK(cudaEventRecord(start, stream));
    spin_kernel(stream, kKernel);
    CUDA_CHECK(cudaEventRecord(stop, stream));
    CUDA_CHECK(cudaEventSynchronize(stop));
    return elapsed(start, stop);
  };
  const Micros first = reading();
  return {first.count(), median({reading(), reading(), reading()}).count()};
}

void add_cold_launch(Lab& lab) {
  lab.experiment("cold", "What do events read around a process's first launch of a 10 us kernel?",
                 {"first_us", tail("first_us"), "warmed_up_us"})
      .once()
      .add({{"kernel_us", kKernel}}, lab.count(3), cold_launch);
}

}  // namespace lab
