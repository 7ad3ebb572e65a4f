#pragma once

#ifdef __CUDA_ARCH__
constexpr int kSide = __CUDA_ARCH__;
#else
constexpr int kSide = 0;
#endif

__host__ __device__ inline int side() { return kSide; }
template <typename T>
__host__ __device__ T side_as() {
  return side();
}
