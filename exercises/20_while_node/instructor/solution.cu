#include "task.hpp"

__global__ void decide(Solver solver, cudaGraphConditionalHandle again) {
  cudaGraphSetConditional(again, *solver.error >= solver.tolerance);
}

cudaGraph_t build_solver(cudaStream_t stream, const Solver& solver) {
  cudaGraph_t graph = nullptr;
  cudaGraphConditionalHandle again{};
  CUDA_CHECK(cudaGraphCreate(&graph, 0));
  CUDA_CHECK(cudaGraphConditionalHandleCreate(&again, graph, 0, 0));

  // The test before the first round.
  cudaGraphNode_t first = nullptr;
  std::size_t nodes = 1;
  CUDA_CHECK(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0,
                                           cudaStreamCaptureModeGlobal));
  decide<<<1, 1, 0, stream>>>(solver, again);
  CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
  CUDA_CHECK(cudaGraphGetNodes(graph, &first, &nodes));

  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.handle = again;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  add_node(graph, first, &loop);

  cudaGraph_t body = loop.conditional.phGraph_out[0];
  CUDA_CHECK(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                           cudaStreamCaptureModeGlobal));
  launch_round(stream, solver);
  decide<<<1, 1, 0, stream>>>(solver, again);
  CUDA_CHECK(cudaStreamEndCapture(stream, &body));
  return graph;
}
