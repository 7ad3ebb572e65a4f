// Fails: overlap
// A wait is for the latest record, which is that of the other buffer.
#include "task.hpp"

void queue_batches(const Pipeline& pipeline, int batches) {
  cudaEvent_t filled = nullptr;
  cudaEvent_t emptied[kBuffers] = {};
  CUDA_CHECK(cudaEventCreateWithFlags(&filled, cudaEventDisableTiming));
  for (cudaEvent_t& event : emptied) {
    CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  }

  for (int batch = 0; batch < batches; ++batch) {
    CUDA_CHECK(cudaStreamWaitEvent(pipeline.producer, emptied[0]));
    launch_fill(pipeline, batch);
    CUDA_CHECK(cudaEventRecord(filled, pipeline.producer));
    CUDA_CHECK(cudaStreamWaitEvent(pipeline.consumer, filled));
    launch_read(pipeline, batch);
    CUDA_CHECK(cudaEventRecord(emptied[0], pipeline.consumer));
  }

  CUDA_CHECK(cudaEventDestroy(filled));
  for (cudaEvent_t event : emptied) {
    CUDA_CHECK(cudaEventDestroy(event));
  }
}
