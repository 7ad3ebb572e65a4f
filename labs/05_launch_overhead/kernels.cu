#include <cuda_runtime.h>

#include <cstddef>

#include "common/error.hpp"

namespace lab {
namespace {

template <std::size_t Bytes>
struct Arguments {
  char bytes[Bytes];
};

template <std::size_t Bytes>
__global__ void take(Arguments<Bytes>) {}

}  // namespace

void kernel_with_arguments(cudaStream_t stream, std::size_t bytes) {
  switch (bytes) {
    case 16:
      take<16><<<1, 1, 0, stream>>>({});
      break;
    case 256:
      take<256><<<1, 1, 0, stream>>>({});
      break;
    case 1024:
      take<1024><<<1, 1, 0, stream>>>({});
      break;
    case 4096:
      take<4096><<<1, 1, 0, stream>>>({});
      break;
    default:
      throw Failure("there is no kernel with arguments of that size");
  }
  CUDA_CHECK(cudaGetLastError());
}

}  // namespace lab
