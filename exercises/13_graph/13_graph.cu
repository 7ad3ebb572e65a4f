#include "task.hpp"

constexpr int kThreads = 256;

__global__ void exchange(Climate climate) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < climate.cells) {
    climate.sea[i] += climate.air[i] / 4;  // Yours to write. So far only the sea gains.
  }
}

void simulate(cudaStream_t stream, cudaStream_t /*side*/, const Climate& climate, int days) {
  const int blocks = (climate.cells + kThreads - 1) / kThreads;
  for (int day = 0; day < days; ++day) {
    launch_sun(stream, climate);
    launch_wind(stream, climate);
    launch_currents(stream, climate);
    exchange<<<blocks, kThreads, 0, stream>>>(climate);
    CUDA_CHECK(cudaGetLastError());
  }
  CUDA_CHECK(cudaStreamSynchronize(stream));
}
