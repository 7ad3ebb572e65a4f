// Fails: values (race)
#include "task.hpp"

void transform_all(const cudaStream_t* streams, const Word* input, Word* output) {
  Word* buffers = nullptr;
  CUDA_CHECK(cudaMalloc(&buffers, 2 * kChunkBytes));
  for (int chunk = 0; chunk < kChunks; ++chunk) {
    cudaStream_t stream = streams[chunk % kStreams];
    Word* buffer = buffers + chunk % 2 * kChunkWords;
    const std::size_t at = chunk * kChunkWords;
    CUDA_CHECK(cudaMemcpyAsync(buffer, input + at, kChunkBytes, cudaMemcpyHostToDevice, stream));
    launch_transform(stream, buffer);
    CUDA_CHECK(cudaMemcpyAsync(output + at, buffer, kChunkBytes, cudaMemcpyDeviceToHost, stream));
  }
  CUDA_CHECK(cudaDeviceSynchronize());
  CUDA_CHECK(cudaFree(buffers));
}
