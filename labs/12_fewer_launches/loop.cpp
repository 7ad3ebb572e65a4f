// A loop runs until its data says stop, as a solver does. Who should test that: host or GPU?
#include <memory>

#include "problem.hpp"

namespace lab {
namespace {

void two_steps(cudaStream_t stream, Field field) {
  step_kernel(stream, field);
  step_kernel(stream, field.swapped());
}

// Both loops also count their rounds, so that a wrong result cannot make them endless.
void tested_on_host(Trial& trial, std::size_t bytes, long steps) {
  need_prompt_gpu(steps);
  const Problem problem(bytes, steps);
  const Field field = problem.field();
  const Mapped<Word> word;
  const Stream stream;
  problem.time(trial, stream, [&] {
    long rounds_left = steps;
    do {
      two_steps(stream, field);
      CUDA_CHECK(cudaMemcpyAsync(word.get(), field.now, sizeof(Word), cudaMemcpyDefault, stream));
      CUDA_CHECK(cudaStreamSynchronize(stream));
    } while (--rounds_left > 0 && word[0] != problem.last());
  });
}

void tested_in_graph([[maybe_unused]] Trial& trial, [[maybe_unused]] std::size_t bytes,
                     [[maybe_unused]] long steps) {
  need_cuda(12040, "a WHILE node");
#if CUDART_VERSION >= 12040
  const Problem problem(bytes, steps);
  const Field field = problem.field();
  const Buffer rounds_left(Memory::device, sizeof(Word));
  const Stream stream;

  cudaGraph_t graph{};
  CUDA_CHECK(cudaGraphCreate(&graph, 0));
  const std::shared_ptr<CUgraph_st> owns_graph(graph, cudaGraphDestroy);
  cudaGraphConditionalHandle again{};
  CUDA_CHECK(cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.handle = again;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node{};
#if CUDART_VERSION >= 13000
  CUDA_CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
  CUDA_CHECK(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif

  cudaGraph_t body = loop.conditional.phGraph_out[0];
  CUDA_CHECK(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                           cudaStreamCaptureModeThreadLocal));
  two_steps(stream, field);
  test_kernel(stream, again, field.now, problem.last(), rounds_left.data());
  CUDA_CHECK(cudaStreamEndCapture(stream, &body));

  cudaGraphExec_t replay{};
  CUDA_CHECK(cudaGraphInstantiate(&replay, graph, 0));
  const std::shared_ptr<CUgraphExec_st> owns_replay(replay, cudaGraphExecDestroy);
  problem.time(trial, stream, [&] {
    fill_kernel(stream, rounds_left.data(), 1, steps);
    CUDA_CHECK(cudaGraphLaunch(replay, stream));
  });
#endif
}

}  // namespace

void add_loop(Lab& lab) {
  auto& loop = lab.experiment(
      "loop", "The same steps, with a test for the end after every two. What does a step take?",
      {"step_us"});
  loop.as_grid();
  const long steps = steps_for(lab);
  for (const std::size_t bytes : kFieldBytes) {
    loop.add({{"test", "host"}, {"bytes", bytes}},
             [=](Trial& trial) { tested_on_host(trial, bytes, steps); });
    loop.add({{"test", "while_node"}, {"bytes", bytes}},
             [=](Trial& trial) { tested_in_graph(trial, bytes, steps); });
  }
}

}  // namespace lab
