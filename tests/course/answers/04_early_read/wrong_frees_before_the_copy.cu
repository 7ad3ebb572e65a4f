// The scratch memory is freed in the stream ahead of the copy that reads it.
#include "task.hpp"

Word sum_of_results(cudaStream_t stream, Word* /*device*/, Word* host, std::size_t count) {
  const std::size_t bytes = count * sizeof(Word);
  Word* scratch = nullptr;
  CUDA_CHECK(cudaMallocAsync(&scratch, bytes, stream));
  launch_kernel(stream, scratch, count);
  CUDA_CHECK(cudaFreeAsync(scratch, stream));
  CUDA_CHECK(cudaMemcpyAsync(host, scratch, bytes, cudaMemcpyDeviceToHost, stream));  // FAULT
  CUDA_CHECK(cudaStreamSynchronize(stream));
  Word total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    total += host[i];
  }
  return total;
}
