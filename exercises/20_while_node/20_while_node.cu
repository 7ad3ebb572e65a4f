#include "task.hpp"

// So far the graph is one round, and the host has to loop:
//
//   while (error >= solver.tolerance) {
//     cudaGraphLaunch(round, stream);
//     cudaMemcpyAsync(&error, solver.error, sizeof(Word), cudaMemcpyDeviceToHost, stream);
//     cudaStreamSynchronize(stream);
//   }
cudaGraph_t build_solver(cudaStream_t stream, const Solver& solver) {
  cudaGraph_t graph = nullptr;
  CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch_round(stream, solver);
  CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}
