#include "task.hpp"

void queue_batches(const Pipeline& pipeline, int batches) {
  cudaEvent_t filled = nullptr;
  CUDA_CHECK(cudaEventCreateWithFlags(&filled, cudaEventDisableTiming));
  for (int batch = 0; batch < batches; ++batch) {
    CUDA_CHECK(cudaEventRecord(filled, pipeline.producer));
    launch_fill(pipeline, batch);
    CUDA_CHECK(cudaStreamWaitEvent(pipeline.consumer, filled));
    launch_read(pipeline, batch);
  }
  CUDA_CHECK(cudaEventDestroy(filled));
}
