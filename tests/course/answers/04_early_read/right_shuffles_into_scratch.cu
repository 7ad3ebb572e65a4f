// Warps add into stream-ordered scratch memory, which is freed behind the copy that reads it.
#include "task.hpp"

using Total = unsigned long long;

static __global__ void add_up(const Word* words, std::size_t count, Total* total) {
  const std::size_t stride = gridDim.x * blockDim.x;
  Total mine = 0;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
    mine += words[i];
  }
  for (int offset = 16; offset > 0; offset /= 2) {
    mine += __shfl_down_sync(0xffffffff, mine, offset);
  }
  if (threadIdx.x % 32 == 0) {
    atomicAdd(total, mine);
  }
}

Word sum_of_results(cudaStream_t stream, Word* device, Word* /*host*/, std::size_t count) {
  Total* total = nullptr;
  CUDA_CHECK(cudaMallocAsync(&total, sizeof(Total), stream));
  CUDA_CHECK(cudaMemsetAsync(total, 0, sizeof(Total), stream));
  launch_kernel(stream, device, count);
  add_up<<<4, 64, 0, stream>>>(device, count, total);
  CUDA_CHECK(cudaGetLastError());
  Total sum = 0;
  CUDA_CHECK(cudaMemcpyAsync(&sum, total, sizeof(Total), cudaMemcpyDeviceToHost, stream));
  CUDA_CHECK(cudaFreeAsync(total, stream));
  CUDA_CHECK(cudaStreamSynchronize(stream));
  return static_cast<Word>(sum);
}
