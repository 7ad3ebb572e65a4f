// Fails: counts, any_length, old_counts
// There is no race, because each thread goes through all the samples for a bin of its own.
#include "task.hpp"

__global__ void count_samples(const Word* samples, int count, Word* bins) {
  Word found = 0;
  for (int i = 0; i < count; ++i) {
    found += samples[i] == threadIdx.x ? 1 : 0;
  }
  bins[threadIdx.x] = found;
}

void queue_histogram(cudaStream_t stream, const Word* samples, int count, Word* bins) {
  count_samples<<<1, kBins, 0, stream>>>(samples, count, bins);
  CUDA_CHECK(cudaGetLastError());
}
