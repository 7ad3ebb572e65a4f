#include "kernels.hpp"

namespace lab {
namespace {

__global__ void mark(std::uint32_t* ran) { *ran = 1; }

}  // namespace

void unchecked_kernel(unsigned threads, std::uint32_t* ran) { mark<<<1, threads>>>(ran); }

}  // namespace lab
