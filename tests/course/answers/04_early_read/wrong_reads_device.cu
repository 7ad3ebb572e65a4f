// It waits for the kernel, but then the host adds up device memory.
#include "task.hpp"

Word sum_of_results(cudaStream_t stream, Word* device, Word* host, std::size_t count) {
  const std::size_t bytes = count * sizeof(Word);
  launch_kernel(stream, device, count);
  CUDA_CHECK(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream));
  CUDA_CHECK(cudaStreamSynchronize(stream));
  Word total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    total += device[i];  // FAULT
  }
  return total;
}
