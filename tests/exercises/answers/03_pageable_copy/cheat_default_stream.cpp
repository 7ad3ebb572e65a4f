// Fails: values (race)
#include "task.hpp"

Download start_download(const Word* device, std::size_t count, cudaStream_t /*stream*/) {
  Word* host = new Word[count];
  CUDA_CHECK(cudaMemcpy(host, device, count * sizeof(Word), cudaMemcpyDeviceToHost));
  return {host, [](Word* words) { delete[] words; }};
}
