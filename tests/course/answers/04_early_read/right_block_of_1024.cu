// One block of 1,024 threads sums in shared memory, and the host waits for that one word.
#include "task.hpp"

constexpr unsigned kThreads = 1024;

static __device__ Word result;

static __global__ void sum_words(const Word* words, std::size_t count) {
  __shared__ Word partial[kThreads];
  Word mine = 0;
  for (std::size_t i = threadIdx.x; i < count; i += kThreads) {
    mine += words[i];
  }
  partial[threadIdx.x] = mine;
  __syncthreads();
  for (unsigned active = kThreads / 2; active > 0; active /= 2) {
    if (threadIdx.x < active) {
      partial[threadIdx.x] += partial[threadIdx.x + active];
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    result = partial[0];
  }
}

Word sum_of_results(cudaStream_t stream, Word* device, Word* host, std::size_t count) {
  launch_kernel(stream, device, count);
  sum_words<<<1, kThreads, 0, stream>>>(device, count);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(
      cudaMemcpyFromSymbolAsync(host, result, sizeof(Word), 0, cudaMemcpyDeviceToHost, stream));
  CUDA_CHECK(cudaStreamSynchronize(stream));
  return host[0];
}
