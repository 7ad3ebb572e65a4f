// A chain of steps, each of which needs the one before. What does a step take, by how it is issued?
#include "problem.hpp"

namespace lab {
namespace {

struct Way {
  const char* name;
  void (*step)(cudaStream_t, Field);
  bool as_graph = false;
};

void step_and_sync(cudaStream_t stream, Field field) {
  step_kernel(stream, field);
  CUDA_CHECK(cudaStreamSynchronize(stream));
}

constexpr std::array<Way, 5> kWays{{{"sync_each", step_and_sync},
                                    {"queued", step_kernel},
                                    {"dependent", dependent_step_kernel},
                                    {"graph", step_kernel, true},
                                    {"dependent_graph", dependent_step_kernel, true}}};

void kernel_a_step(Trial& trial, const Way& way, std::size_t bytes, long steps) {
  need_prompt_gpu(way.step == step_and_sync ? steps : 1);
  if (way.step == dependent_step_kernel) {
    if (!has_dependent_launch()) {
      throw Skip("dependent launch takes a GPU, and a build, of compute capability 9.0 or later");
    }
    need_cuda(way.as_graph ? 12030 : 12000, "dependent launch in this way");
  }
  const Problem problem(bytes, steps);
  const Field field = problem.field();
  const Stream stream;
  const auto queue_steps = [&] {
    for (long step = 0; step < steps; step += 2) {
      way.step(stream, field);
      way.step(stream, field.swapped());
    }
  };
  if (way.as_graph) {
    const Graph graph(stream, queue_steps);
    problem.time(trial, stream, [&] { CUDA_CHECK(cudaGraphLaunch(graph, stream)); });
  } else {
    problem.time(trial, stream, queue_steps);
  }
}

void one_kernel(Trial& trial, std::size_t bytes, long steps) {
  int is_supported = 0;
  CUDA_CHECK(cudaDeviceGetAttribute(&is_supported, cudaDevAttrCooperativeLaunch, 0));
  if (is_supported == 0) {
    throw Skip("a grid barrier takes a cooperative launch, which this GPU lacks");
  }
  const Problem problem(bytes, steps);
  const Field field = problem.field();
  const Stream stream;
  problem.time(trial, stream, [&] { all_steps_kernel(stream, field, steps); });
}

}  // namespace

void add_chain(Lab& lab) {
  auto& chain = lab.experiment(
      "chain", "What does a step of a stencil take, in a long chain? Every word is checked.",
      {"step_us"});
  chain.as_grid();
  const long steps = steps_for(lab);
  for (const std::size_t bytes : kFieldBytes) {
    for (const Way& way : kWays) {
      chain.add({{"way", way.name}, {"bytes", bytes}},
                [=](Trial& trial) { kernel_a_step(trial, way, bytes, steps); });
    }
    chain.add({{"way", "grid_barrier"}, {"bytes", bytes}},
              [=](Trial& trial) { one_kernel(trial, bytes, steps); });
  }
}

}  // namespace lab
