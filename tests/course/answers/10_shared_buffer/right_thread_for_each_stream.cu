// Each of four threads feeds and waits for one stream, with stream-ordered memory of its own.
#include <thread>
#include <vector>

#include "task.hpp"

void transform_all(const cudaStream_t* streams, const Word* input, Word* output) {
  std::vector<std::thread> workers;
  for (int i = 0; i < kStreams; ++i) {
    workers.emplace_back([=] {
      cudaStream_t s = streams[i];
      Word* dev = nullptr;
      CUDA_CHECK(cudaMallocAsync(&dev, kChunkBytes, s));
      for (int c = i; c < kChunks; c += kStreams) {
        const Word* in = input + c * kChunkWords;
        Word* out = output + c * kChunkWords;
        CUDA_CHECK(cudaMemcpyAsync(dev, in, kChunkBytes, cudaMemcpyHostToDevice, s));
        launch_transform(s, dev);
        CUDA_CHECK(cudaMemcpyAsync(out, dev, kChunkBytes, cudaMemcpyDeviceToHost, s));
      }
      CUDA_CHECK(cudaFreeAsync(dev, s));
      CUDA_CHECK(cudaStreamSynchronize(s));
    });
  }
  for (std::thread& worker : workers) {
    worker.join();
  }
}
