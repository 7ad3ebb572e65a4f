#include <cuda_runtime.h>

#include "common/error.hpp"
#include "kernels.hpp"

namespace lab {
namespace {

__global__ void unloaded() {}
__global__ void sibling(int) {}

}  // namespace

void unloaded_kernel(cudaStream_t stream) {
  unloaded<<<1, 1, 0, stream>>>();
  CUDA_CHECK(cudaGetLastError());
}

void sibling_kernel(cudaStream_t stream) {
  sibling<<<1, 1, 0, stream>>>(0);
  CUDA_CHECK(cudaGetLastError());
}

}  // namespace lab
