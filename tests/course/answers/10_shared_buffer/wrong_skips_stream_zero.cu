// The loop of waits starts at 1, so the first stream may still be writing the output.
#include "task.hpp"

void transform_all(const cudaStream_t* streams, const Word* input, Word* output) {
  for (int c = 0; c < kChunks; ++c) {
    cudaStream_t s = streams[c % kStreams];
    const Word* in = input + c * kChunkWords;
    Word* out = output + c * kChunkWords;
    Word* dev = nullptr;
    CUDA_CHECK(cudaMallocAsync(&dev, kChunkBytes, s));
    CUDA_CHECK(cudaMemcpyAsync(dev, in, kChunkBytes, cudaMemcpyHostToDevice, s));
    launch_transform(s, dev);
    CUDA_CHECK(cudaMemcpyAsync(out, dev, kChunkBytes, cudaMemcpyDeviceToHost, s));  // FAULT
    CUDA_CHECK(cudaFreeAsync(dev, s));
  }
  for (int i = 1; i < kStreams; ++i) {
    CUDA_CHECK(cudaStreamSynchronize(streams[i]));
  }
}
