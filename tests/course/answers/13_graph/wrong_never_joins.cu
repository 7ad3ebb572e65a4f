// Fails: values, graph, branches
// The capture ends with its second branch loose.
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
  launch_sun(stream, climate);
  CUDA_CHECK(cudaEventRecord(fork, stream));
  CUDA_CHECK(cudaStreamWaitEvent(side, fork));
  launch_wind(stream, climate);
  launch_currents(side, climate);
  exchange<<<blocks, kThreads, 0, stream>>>(climate);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaStreamEndCapture(stream, &graph));  // FAULT

  cudaGraphExec_t one_day = nullptr;
  CUDA_CHECK(cudaGraphInstantiate(&one_day, graph, 0));
  for (int day = 0; day < days; ++day) {
    CUDA_CHECK(cudaGraphLaunch(one_day, stream));
  }
  CUDA_CHECK(cudaStreamSynchronize(stream));

  CUDA_CHECK(cudaGraphExecDestroy(one_day));
  CUDA_CHECK(cudaGraphDestroy(graph));
  CUDA_CHECK(cudaEventDestroy(fork));
  CUDA_CHECK(cudaEventDestroy(join));
}
