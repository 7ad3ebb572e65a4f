#include "task.hpp"

__global__ void count_bytes(const unsigned char* bytes, int count, Word* bins) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    atomicAdd(&bins[bytes[i]], 1U);
  }
}

void histogram(const unsigned char* bytes, int count, Word* bins) {
  unsigned char* input = nullptr;
  Word* output = nullptr;
  CUDA_CHECK(cudaMalloc(&input, count));
  CUDA_CHECK(cudaMalloc(&output, 256 * sizeof(Word)));
  CUDA_CHECK(cudaMemcpy(input, bytes, count, cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemset(output, 0, 256 * sizeof(Word)));
  count_bytes<<<(count + 255) / 256, 256>>>(input, count, output);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaMemcpy(bins, output, 256 * sizeof(Word), cudaMemcpyDeviceToHost));
  CUDA_CHECK(cudaFree(input));
  CUDA_CHECK(cudaFree(output));
}
