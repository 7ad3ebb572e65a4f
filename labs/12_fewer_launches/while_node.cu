// A file of its own, so that a driver which lacks conditional nodes never has to load it.
#include <cuda_runtime.h>

#include "common/error.hpp"
#include "stencil.hpp"

#if CUDART_VERSION >= 12040
namespace lab {
namespace {

__global__ void test(cudaGraphConditionalHandle again, const std::uint32_t* word,
                     std::uint32_t last, std::uint32_t* rounds_left) {
  cudaGraphSetConditional(again, --*rounds_left > 0 && *word != last);
}

}  // namespace

void test_kernel(cudaStream_t stream, cudaGraphConditionalHandle again, const std::uint32_t* word,
                 std::uint32_t last, std::uint32_t* rounds_left) {
  test<<<1, 1, 0, stream>>>(again, word, last, rounds_left);
  CUDA_CHECK(cudaGetLastError());
}

}  // namespace lab
#endif
