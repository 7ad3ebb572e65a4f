// CUDA's header for half, as a host compiler sees it, and then the functions that it keeps for
// nvcc.
#pragma once

#ifdef __CUDACC__
#pragma push_macro("__CUDACC__")
#pragma push_macro("__NVCC__")
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDACC__
#undef __NVCC__
#undef __CUDA_ARCH__
#include_next <cuda_fp16.h>
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__NVCC__")
#pragma pop_macro("__CUDACC__")

#include "short_floats.hpp"
GPULESS_SHORT_FLOAT(__half, __half2, __half)
#else
#include_next <cuda_fp16.h>
#endif
