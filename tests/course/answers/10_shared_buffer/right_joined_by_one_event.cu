// One reused event forks the streams and joins them, so a free and a wait in the first suffice.
#include "task.hpp"

void transform_all(const cudaStream_t* streams, const Word* input, Word* output) {
  const std::size_t bytes = kChunks * kChunkBytes;
  Word* all = nullptr;
  cudaEvent_t baton;
  CUDA_CHECK(cudaEventCreateWithFlags(&baton, cudaEventDisableTiming));
  CUDA_CHECK(cudaMallocAsync(&all, bytes, streams[0]));
  CUDA_CHECK(cudaMemcpyAsync(all, input, bytes, cudaMemcpyHostToDevice, streams[0]));
  CUDA_CHECK(cudaEventRecord(baton, streams[0]));
  for (int i = 1; i < kStreams; ++i) {
    CUDA_CHECK(cudaStreamWaitEvent(streams[i], baton));
  }
  for (int c = 0; c < kChunks; ++c) {
    launch_transform(streams[c % kStreams], all + c * kChunkWords);
  }
  for (int i = 1; i < kStreams; ++i) {
    CUDA_CHECK(cudaEventRecord(baton, streams[i]));
    CUDA_CHECK(cudaStreamWaitEvent(streams[0], baton));
  }
  CUDA_CHECK(cudaEventDestroy(baton));
  CUDA_CHECK(cudaMemcpyAsync(output, all, bytes, cudaMemcpyDeviceToHost, streams[0]));
  CUDA_CHECK(cudaFreeAsync(all, streams[0]));
  CUDA_CHECK(cudaStreamSynchronize(streams[0]));
}
