#include "task.hpp"

constexpr int kThreads = 256;

__global__ void count_below(const Word* samples, int count, Word limit, Word* total) {
  // Yours to write. So far it looks only at the first sample.
  if (blockIdx.x == 0 && threadIdx.x == 0 && count > 0 && samples[0] < limit) {
    *total += 1;
  }
}

void queue_counts(cudaStream_t producer, const Reader* readers, int count) {
  Word* samples = nullptr;
  CUDA_CHECK(cudaMalloc(&samples, count * sizeof(Word)));
  launch_sampler(producer, samples, count);
  CUDA_CHECK(cudaStreamSynchronize(producer));
  for (int i = 0; i < kReaders; ++i) {
    const Reader& reader = readers[i];
    count_below<<<1, kThreads, 0, reader.stream>>>(samples, count, reader.limit, reader.total);
    CUDA_CHECK(cudaGetLastError());
  }
  CUDA_CHECK(cudaFree(samples));
}
