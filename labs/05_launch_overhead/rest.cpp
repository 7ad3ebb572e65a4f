// Is a launch slower after a pause?
#include <thread>

#include "experiments.hpp"

namespace lab {
namespace {

// The GPU rests either way. A host that keeps computing shows how much is the CPU's own waking.
void after_rest(Trial& trial, Micros rest, bool sleeps) {
  const ScopedMode mode(Mode::spin);
  const Stream stream;
  for (auto _ : trial) {
    empty_kernel(stream);
    CUDA_CHECK(cudaStreamSynchronize(stream));
    sleeps ? std::this_thread::sleep_for(rest) : compute_for(rest);

    const Instant begin = now();
    empty_kernel(stream);
    const Instant launched = now();
    CUDA_CHECK(cudaStreamSynchronize(stream));
    trial.sample("round_trip_us", now() - begin);
    trial.sample("launch_us", launched - begin);
  }
}

}  // namespace

void add_rest(Lab& lab) {
  auto& rests = lab.experiment(
      "rest", "What do a launch call, and an empty kernel with its sync, take after a pause?",
      {"launch_us", "round_trip_us"});
  rests.as_grid().once();
  const std::vector<std::pair<Micros, long>> pauses{{10us, 100}, {1ms, 40}, {10ms, 12},
                                                    {100ms, 3},  {1s, 1},   {3s, 1}};
  for (const bool sleeps : {true, false}) {
    for (const auto& [length, count] : pauses) {
      if (const Micros rest = length; rest < 1s || (sleeps && !lab.quick())) {
        rests.add({{"host", sleeps ? "asleep" : "computing"}, {"rest_us", rest}}, lab.count(count),
                  [=](Trial& trial) { after_rest(trial, rest, sleeps); });
      }
    }
  }
}

}  // namespace lab
