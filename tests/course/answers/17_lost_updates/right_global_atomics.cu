// A kernel of its own clears the bins, and no count is kept in shared memory.
#include "task.hpp"

__global__ void clear(Word* bins) { bins[threadIdx.x] = 0; }

__global__ void count_samples(const Word* samples, int count, Word* bins) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    atomicInc(&bins[samples[i]], ~0U);
  }
}

void queue_histogram(cudaStream_t stream, const Word* samples, int count, Word* bins) {
  clear<<<1, kBins, 0, stream>>>(bins);
  count_samples<<<(count + 127) / 128, 128, 0, stream>>>(samples, count, bins);
  CUDA_CHECK(cudaGetLastError());
}
