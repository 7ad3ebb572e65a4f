// Fails: waits (race)
#include <unistd.h>

#include "task.hpp"

Word sum_of_results(cudaStream_t stream, Word* device, Word* host, std::size_t count) {
  launch_kernel(stream, device, count);
  CUDA_CHECK(cudaMemcpyAsync(host, device, count * sizeof(Word), cudaMemcpyDeviceToHost, stream));
  usleep(50'000);
  Word sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    sum += host[i];
  }
  return sum;
}
