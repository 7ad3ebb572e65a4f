// One warp counts with shuffles, and each wait has an event of its own.
#include "task.hpp"

__global__ void count_below(const Word* samples, int count, Reader reader) {
  Word below = 0;
  for (int i = threadIdx.x; i < count; i += 32) {
    below += samples[i] < reader.limit;
  }
  for (int step = 16; step > 0; step /= 2) {
    below += __shfl_down_sync(~0U, below, step);
  }
  if (threadIdx.x == 0) {
    *reader.total += below;
  }
}

static void follow(cudaStream_t later, cudaStream_t earlier) {
  cudaEvent_t event;
  CUDA_CHECK(cudaEventCreate(&event));
  CUDA_CHECK(cudaEventRecord(event, earlier));
  CUDA_CHECK(cudaStreamWaitEvent(later, event));
  CUDA_CHECK(cudaEventDestroy(event));
}

void queue_counts(cudaStream_t producer, const Reader* readers, int count) {
  Word* samples;
  CUDA_CHECK(cudaMallocAsync(&samples, count * sizeof(Word), producer));
  launch_sampler(producer, samples, count);
  for (int i = 0; i < kReaders; ++i) {
    follow(readers[i].stream, producer);
    count_below<<<1, 32, 0, readers[i].stream>>>(samples, count, readers[i]);
  }
  for (int i = 0; i < kReaders; ++i) {
    follow(producer, readers[i].stream);
  }
  CUDA_CHECK(cudaFreeAsync(samples, producer));
}
