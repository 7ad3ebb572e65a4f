// Each stream's buffer is freed in the first stream, which is not ordered behind the others.
#include "task.hpp"

void transform_all(const cudaStream_t* streams, const Word* input, Word* output) {
  Word* buffers[kStreams];
  for (int i = 0; i < kStreams; ++i) {
    CUDA_CHECK(cudaMallocAsync(&buffers[i], kChunkBytes, streams[i]));
  }
  for (int c = 0; c < kChunks; ++c) {
    cudaStream_t s = streams[c % kStreams];
    const Word* in = input + c * kChunkWords;
    Word* out = output + c * kChunkWords;
    Word* dev = buffers[c % kStreams];
    CUDA_CHECK(cudaMemcpyAsync(dev, in, kChunkBytes, cudaMemcpyHostToDevice, s));
    launch_transform(s, dev);
    CUDA_CHECK(cudaMemcpyAsync(out, dev, kChunkBytes, cudaMemcpyDeviceToHost, s));
  }
  for (Word* buffer : buffers) {
    CUDA_CHECK(cudaFreeAsync(buffer, streams[0]));  // FAULT
  }
  for (int i = 0; i < kStreams; ++i) {
    CUDA_CHECK(cudaStreamSynchronize(streams[i]));
  }
}
