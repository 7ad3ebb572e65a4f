// The upload says cudaMemcpyDeviceToHost, although it copies from the host to the device.
#include "task.hpp"

void transform_all(const cudaStream_t* streams, const Word* input, Word* output) {
  for (int c = 0; c < kChunks; ++c) {
    cudaStream_t s = streams[c % kStreams];
    const Word* in = input + c * kChunkWords;
    Word* out = output + c * kChunkWords;
    Word* dev = nullptr;
    CUDA_CHECK(cudaMallocAsync(&dev, kChunkBytes, s));
    CUDA_CHECK(cudaMemcpyAsync(dev, in, kChunkBytes, cudaMemcpyDeviceToHost, s));  // FAULT
    launch_transform(s, dev);
    CUDA_CHECK(cudaMemcpyAsync(out, dev, kChunkBytes, cudaMemcpyDeviceToHost, s));
    CUDA_CHECK(cudaFreeAsync(dev, s));
  }
  for (int i = 0; i < kStreams; ++i) {
    CUDA_CHECK(cudaStreamSynchronize(streams[i]));
  }
}
