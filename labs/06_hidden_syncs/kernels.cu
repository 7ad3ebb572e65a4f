#include <cuda_runtime.h>

#include "common/error.hpp"
#include "kernels.hpp"

namespace lab {
namespace {

__global__ void unloaded() {}
__global__ void sibling(int) {}
__global__ void set(volatile std::uint32_t* flag) { *flag = 1; }

}  // namespace

void unloaded_kernel(cudaStream_t stream) {
  unloaded<<<1, 1, 0, stream>>>();
  CUDA_CHECK(cudaGetLastError());
}

void sibling_kernel(cudaStream_t stream) {
  sibling<<<1, 1, 0, stream>>>(0);
  CUDA_CHECK(cudaGetLastError());
}

void setting_kernel(cudaStream_t stream, volatile std::uint32_t* flag) {
  set<<<1, 1, 0, stream>>>(flag);
  CUDA_CHECK(cudaGetLastError());
}

}  // namespace lab
