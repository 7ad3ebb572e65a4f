// Fails: any_length
// Each thread takes an equal share, and nobody takes what is left over.
#include "task.hpp"

constexpr int kThreads = 256;
constexpr int kBlocks = 8;

// A block counts in shared memory, which is fast, and then adds its counts to the result.
__global__ void count_samples(const Word* samples, int count, Word* bins) {
  __shared__ Word own[kBins];
  const int t = threadIdx.x;
  if (t < kBins) {
    own[t] = 0;
  }
  __syncthreads();
  const int each = count / (kBlocks * kThreads);
  for (int i = 0; i < each; ++i) {
    atomicAdd(&own[samples[(blockIdx.x * kThreads + t) * each + i]], 1U);
  }
  __syncthreads();
  if (t < kBins) {
    atomicAdd(&bins[t], own[t]);
  }
}

void queue_histogram(cudaStream_t stream, const Word* samples, int count, Word* bins) {
  CUDA_CHECK(cudaMemsetAsync(bins, 0, kBins * sizeof(Word), stream));
  count_samples<<<kBlocks, kThreads, 0, stream>>>(samples, count, bins);
  CUDA_CHECK(cudaGetLastError());
}
