// Fails: graph
// The whole loop is captured, so the host still makes every launch.
#include "task.hpp"

constexpr int kThreads = 256;

__global__ void exchange(Climate climate) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < climate.cells) {
    const Word from_air = climate.air[i] / 4;
    const Word from_sea = climate.sea[i] / 4;
    climate.air[i] += from_sea - from_air;
    climate.sea[i] += from_air - from_sea;
  }
}

void simulate(cudaStream_t stream, cudaStream_t side, const Climate& climate, int days) {
  const int blocks = (climate.cells + kThreads - 1) / kThreads;
  cudaEvent_t fork = nullptr;
  cudaEvent_t join = nullptr;
  CUDA_CHECK(cudaEventCreateWithFlags(&fork, cudaEventDisableTiming));
  CUDA_CHECK(cudaEventCreateWithFlags(&join, cudaEventDisableTiming));

  cudaGraph_t graph = nullptr;
  CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int day = 0; day < days; ++day) {
    launch_sun(stream, climate);
    CUDA_CHECK(cudaEventRecord(fork, stream));
    CUDA_CHECK(cudaStreamWaitEvent(side, fork));
    launch_wind(stream, climate);
    launch_currents(side, climate);
    CUDA_CHECK(cudaEventRecord(join, side));
    CUDA_CHECK(cudaStreamWaitEvent(stream, join));
    exchange<<<blocks, kThreads, 0, stream>>>(climate);
    CUDA_CHECK(cudaGetLastError());
  }
  CUDA_CHECK(cudaStreamEndCapture(stream, &graph));

  cudaGraphExec_t all_days = nullptr;
  CUDA_CHECK(cudaGraphInstantiate(&all_days, graph, 0));
  CUDA_CHECK(cudaGraphLaunch(all_days, stream));
  CUDA_CHECK(cudaStreamSynchronize(stream));

  CUDA_CHECK(cudaGraphExecDestroy(all_days));
  CUDA_CHECK(cudaGraphDestroy(graph));
  CUDA_CHECK(cudaEventDestroy(fork));
  CUDA_CHECK(cudaEventDestroy(join));
}
