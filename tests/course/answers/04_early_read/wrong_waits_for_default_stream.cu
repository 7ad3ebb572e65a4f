// It waits for the default stream, which does not wait for a non-blocking one.
#include "task.hpp"

Word sum_of_results(cudaStream_t stream, Word* device, Word* host, std::size_t count) {
  const std::size_t bytes = count * sizeof(Word);
  launch_kernel(stream, device, count);
  CUDA_CHECK(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream));
  CUDA_CHECK(cudaStreamSynchronize(0));
  Word total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    total += host[i];  // FAULT
  }
  return total;
}
