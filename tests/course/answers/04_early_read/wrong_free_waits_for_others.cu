// Its cudaFree of cudaMalloc memory waits for the whole device, and so for the busy stream.
#include "task.hpp"

Word sum_of_results(cudaStream_t stream, Word* /*device*/, Word* host, std::size_t count) {
  const std::size_t bytes = count * sizeof(Word);
  Word* scratch = nullptr;
  CUDA_CHECK(cudaMalloc(&scratch, bytes));
  launch_kernel(stream, scratch, count);
  CUDA_CHECK(cudaMemcpyAsync(host, scratch, bytes, cudaMemcpyDeviceToHost, stream));
  CUDA_CHECK(cudaStreamSynchronize(stream));
  CUDA_CHECK(cudaFree(scratch));
  Word total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    total += host[i];
  }
  return total;
}
