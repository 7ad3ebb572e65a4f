// Fails: refill, overlap
// Nothing keeps the producer from a buffer that is still to be read.
#include "task.hpp"

void queue_batches(const Pipeline& pipeline, int batches) {
  cudaEvent_t filled = nullptr;
  CUDA_CHECK(cudaEventCreateWithFlags(&filled, cudaEventDisableTiming));
  for (int batch = 0; batch < batches; ++batch) {
    launch_fill(pipeline, batch);
    CUDA_CHECK(cudaEventRecord(filled, pipeline.producer));
    CUDA_CHECK(cudaStreamWaitEvent(pipeline.consumer, filled));
    launch_read(pipeline, batch);
  }
  CUDA_CHECK(cudaEventDestroy(filled));
}
