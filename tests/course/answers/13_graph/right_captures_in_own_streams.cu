// It captures in streams of its own, with one event, and only the launches go to `stream`.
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

static void follow(cudaStream_t later, cudaStream_t earlier, cudaEvent_t event) {
  CUDA_CHECK(cudaEventRecord(event, earlier));
  CUDA_CHECK(cudaStreamWaitEvent(later, event));
}

void simulate(cudaStream_t stream, cudaStream_t, const Climate& climate, int days) {
  cudaStream_t air, sea;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphExec_t day;
  CUDA_CHECK(cudaStreamCreate(&air));
  CUDA_CHECK(cudaStreamCreate(&sea));
  CUDA_CHECK(cudaEventCreate(&event));
  CUDA_CHECK(cudaStreamBeginCapture(sea, cudaStreamCaptureModeThreadLocal));
  launch_sun(sea, climate);
  follow(air, sea, event);
  launch_currents(sea, climate);
  launch_wind(air, climate);
  follow(sea, air, event);
  exchange<<<climate.cells / kThreads + 1, kThreads, 0, sea>>>(climate);
  CUDA_CHECK(cudaStreamEndCapture(sea, &graph));
  CUDA_CHECK(cudaGraphInstantiateWithFlags(&day, graph, 0));
  CUDA_CHECK(cudaGraphDestroy(graph));
  while (days-- > 0) {
    CUDA_CHECK(cudaGraphLaunch(day, stream));
  }
  CUDA_CHECK(cudaStreamSynchronize(stream));
  CUDA_CHECK(cudaGraphExecDestroy(day));
  CUDA_CHECK(cudaEventDestroy(event));
  CUDA_CHECK(cudaStreamDestroy(air));
  CUDA_CHECK(cudaStreamDestroy(sea));
}
