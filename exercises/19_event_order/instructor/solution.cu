#include "task.hpp"

void queue_batches(const Pipeline& pipeline, int batches) {
  cudaEvent_t filled = nullptr;
  cudaEvent_t emptied[kBuffers] = {};
  CUDA_CHECK(cudaEventCreateWithFlags(&filled, cudaEventDisableTiming));
  for (cudaEvent_t& event : emptied) {
    CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  }

  for (int batch = 0; batch < batches; ++batch) {
    // For a buffer's first batch the event has no record yet, and this waits for nothing.
    CUDA_CHECK(cudaStreamWaitEvent(pipeline.producer, emptied[batch % kBuffers]));
    launch_fill(pipeline, batch);
    CUDA_CHECK(cudaEventRecord(filled, pipeline.producer));
    CUDA_CHECK(cudaStreamWaitEvent(pipeline.consumer, filled));
    launch_read(pipeline, batch);
    CUDA_CHECK(cudaEventRecord(emptied[batch % kBuffers], pipeline.consumer));
  }

  CUDA_CHECK(cudaEventDestroy(filled));
  for (cudaEvent_t event : emptied) {
    CUDA_CHECK(cudaEventDestroy(event));
  }
}
