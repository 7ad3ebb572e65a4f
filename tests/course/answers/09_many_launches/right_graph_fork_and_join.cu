// The steps stay in order in one branch of a graph, and a kernel of its own runs in the other.
#include "task.hpp"

static __global__ void count_run(int* runs) { ++*runs; }

void run_steps(cudaStream_t stream, int steps) {
  int* runs = nullptr;
  cudaStream_t side;
  cudaEvent_t forked, joined;
  CUDA_CHECK(cudaMallocAsync(&runs, sizeof(int), stream));
  CUDA_CHECK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  CUDA_CHECK(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
  CUDA_CHECK(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));

  cudaGraph_t graph;
  CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  CUDA_CHECK(cudaMemsetAsync(runs, 0, sizeof(int), stream));
  CUDA_CHECK(cudaEventRecord(forked, stream));
  CUDA_CHECK(cudaStreamWaitEvent(side, forked));
  count_run<<<1, 1, 0, side>>>(runs);
  CUDA_CHECK(cudaGetLastError());
  for (int step = 0; step < steps; ++step) {
    launch_step(stream, step);
  }
  CUDA_CHECK(cudaEventRecord(joined, side));
  CUDA_CHECK(cudaStreamWaitEvent(stream, joined));
  CUDA_CHECK(cudaStreamEndCapture(stream, &graph));

  cudaGraphExec_t exec;
  CUDA_CHECK(cudaGraphInstantiate(&exec, graph, 0));
  CUDA_CHECK(cudaGraphLaunch(exec, stream));
  CUDA_CHECK(cudaFreeAsync(runs, stream));
  CUDA_CHECK(cudaStreamSynchronize(stream));
  CUDA_CHECK(cudaGraphExecDestroy(exec));
  CUDA_CHECK(cudaGraphDestroy(graph));
  CUDA_CHECK(cudaEventDestroy(forked));
  CUDA_CHECK(cudaEventDestroy(joined));
  CUDA_CHECK(cudaStreamDestroy(side));
}
