// It waits for an event ahead of the copy, and trusts a sleep to cover the copy itself.
#include <chrono>
#include <thread>

#include "task.hpp"

Word sum_of_results(cudaStream_t stream, Word* device, Word* host, std::size_t count) {
  const std::size_t bytes = count * sizeof(Word);
  cudaEvent_t done;
  CUDA_CHECK(cudaEventCreate(&done));
  launch_kernel(stream, device, count);
  CUDA_CHECK(cudaEventRecord(done, stream));
  CUDA_CHECK(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream));
  CUDA_CHECK(cudaEventSynchronize(done));
  CUDA_CHECK(cudaEventDestroy(done));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // Plenty for so small a copy.
  Word total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    total += host[i];  // FAULT
  }
  return total;
}
