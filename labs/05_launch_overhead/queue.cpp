// How many launches can be queued, and what changes that.
#include <utility>

#include "common/child.hpp"
#include "experiments.hpp"

namespace lab {
namespace {

// How many launches return while nothing can run? The one that returns only after the gate gave up
// found the queue full, or else the host ran out of time. So the count must hold with more time.
// It is 0 if it never does.
long queue_depth() {
  const auto depth_within = [](Micros deadline) {
    const Stream stream;
    const Gate gate(stream, deadline);
    long returned = -1;
    spin_until("the gate to give up", [&] {
      empty_kernel(stream);
      ++returned;
      return gate.gave_up();
    });
    return returned;
  };
  long depth = depth_within(30ms);
  for (const Micros deadline : {90ms, 270ms, 810ms}) {
    const long before = std::exchange(depth, depth_within(deadline));
    if (depth <= before + before / 10) {
      return std::max(before, depth);
    }
  }
  return 0;
}

// The driver reads the variable when it starts, so each `scale` takes a process of its own.
void record_depth(Trial& trial, const std::string& scale) {
  need_async_launches();
  const double depth = scale.empty() ? static_cast<double>(queue_depth())
                                     : ask_child({}, "CUDA_SCALE_LAUNCH_QUEUES=" + scale).at(0);
  if (depth == 0) {
    throw Skip("the queue never filled, or the host was too busy to fill it");
  }
  trial.set("queued", depth);
}

}  // namespace

std::vector<double> depth_in_child(const std::vector<int>& /*arguments*/) {
  load_kernels();
  return {static_cast<double>(queue_depth())};
}

void add_queue(Lab& lab) {
  lab.experiment("depth", "How many launches can be queued before one blocks?", {"queued"})
      .once()
      .add({}, [](Trial& trial) { record_depth(trial, ""); });

  auto& scaled = lab.experiment("scaled", "And with CUDA_SCALE_LAUNCH_QUEUES set?", {"queued"});
  scaled.once();
  for (const std::string scale : {"0.25x", "2x", "4x"}) {
    if (!lab.quick() || scale == "4x") {
      scaled.add({{"scale", scale}}, [=](Trial& trial) { record_depth(trial, scale); });
    }
  }
}

}  // namespace lab
