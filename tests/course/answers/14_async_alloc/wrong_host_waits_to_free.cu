// Fails: returns, independent, frees
// The host waits for the readers before it frees.
#include "task.hpp"

constexpr int kThreads = 256;

__global__ void count_below(const Word* samples, int count, Word limit, Word* total) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count && samples[i] < limit) {
    atomicAdd(total, 1U);
  }
}

void queue_counts(cudaStream_t producer, const Reader* readers, int count) {
  cudaEvent_t sampled = nullptr;
  cudaEvent_t counted = nullptr;
  CUDA_CHECK(cudaEventCreateWithFlags(&sampled, cudaEventDisableTiming));
  CUDA_CHECK(cudaEventCreateWithFlags(&counted, cudaEventDisableTiming));

  Word* samples = nullptr;
  CUDA_CHECK(cudaMallocAsync(&samples, count * sizeof(Word), producer));
  launch_sampler(producer, samples, count);
  CUDA_CHECK(cudaEventRecord(sampled, producer));
  const int blocks = (count + kThreads - 1) / kThreads;
  for (int i = 0; i < kReaders; ++i) {
    const Reader& reader = readers[i];
    CUDA_CHECK(cudaStreamWaitEvent(reader.stream, sampled));
    count_below<<<blocks, kThreads, 0, reader.stream>>>(samples, count, reader.limit, reader.total);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaEventRecord(counted, reader.stream));
    CUDA_CHECK(cudaStreamWaitEvent(producer, counted));
  }
  CUDA_CHECK(cudaStreamSynchronize(producer));  // FAULT
  CUDA_CHECK(cudaFreeAsync(samples, producer));

  CUDA_CHECK(cudaEventDestroy(sampled));
  CUDA_CHECK(cudaEventDestroy(counted));
}
