// What nvcc gives every source without an #include. It is put before the user's first line.
// The headers of this folder stand in for a compiler's, and so use its reserved names.
#pragma once

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#undef CUDA_API_PER_THREAD_DEFAULT_STREAM  // It would rename half of the runtime's functions.
#define GPULESS_PER_THREAD
#endif

#include <cuda_runtime.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <new>
#include <utility>

#include "atomics.hpp"
#include "conversions.hpp"
#include "definitions.hpp"
#include "launch.hpp"
#include "maths.hpp"
#include "overloads.hpp"
#include "warp.hpp"

#define SYNCLAB_GPULESS 1
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_EXTENDED_LAMBDA__ 1
#ifdef GPULESS_ARCH  // Only now, because it would ask CUDA's own headers for a GPU's instructions.
#define __CUDA_ARCH__ GPULESS_ARCH
#endif

// Programs include these of CUDA's headers, whose declarations would clash with the dialect's.
#define __DEVICE_LAUNCH_PARAMETERS_H__
#define __COMMON_FUNCTIONS_H__
#define __DEVICE_FUNCTIONS_H__
#define __DEVICE_ATOMIC_FUNCTIONS_H__
#define __DEVICE_DOUBLE_FUNCTIONS_H__
#define __MATH_FUNCTIONS_H__
#define __SM_20_ATOMIC_FUNCTIONS_H__
#define __SM_20_INTRINSICS_H__
#define __SM_30_INTRINSICS_H__
#define __SM_32_ATOMIC_FUNCTIONS_H__
#define __SM_32_INTRINSICS_H__
#define __SM_35_ATOMIC_FUNCTIONS_H__
#define __SM_35_INTRINSICS_H__
#define __SM_60_ATOMIC_FUNCTIONS_H__
#define __SM_61_INTRINSICS_H__

#ifdef GPULESS_PER_THREAD
static const bool gpuless_per_thread = gpuless::g_per_thread_default = true;
#endif

// To each CUDA thread they are constants, and the compiler does not instrument those.
extern "C" {
extern __thread const uint3 threadIdx __asm__("gpuless_thread");
extern __thread const uint3 blockIdx __asm__("gpuless_block");
extern __thread const dim3 blockDim __asm__("gpuless_block_size");
extern __thread const dim3 gridDim __asm__("gpuless_grid_size");
}
constexpr int warpSize = 32;

// The runtime defines these device functions.
extern "C" {
void cudaGraphSetConditional(unsigned long long handle, unsigned value);
void cudaGridDependencySynchronize();
void cudaTriggerProgrammaticLaunchCompletion();
}

// These stay in the preprocessed text, for the rewriting to find.
#undef __global__
#undef __device__
#undef __constant__
#undef __managed__
#undef __shared__
#undef __host__
#undef __launch_bounds__

#undef __forceinline__
#define __forceinline__ inline
#undef __maxnreg__
#define __maxnreg__(...)
#undef __grid_constant__
#define __grid_constant__
