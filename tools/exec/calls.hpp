// The driver's functions that `synclab exec` stands in front of: name, number of arguments, and the
// handler in entry_points.cpp. A test checks the numbers against cuda.h.
//
// Every argument is an integer or a pointer, and is passed on as one machine word. So this builds
// with no CUDA headers, and one build serves CUDA 12 and 13.
#pragma once

// clang-format off
// With the form for per-thread default streams.
#define SYNCLAB_PTSZ(X, name, count, handler) X(name, count, handler) X(name##_ptsz, count, handler)
#define SYNCLAB_PTDS(X, name, count, handler) X(name, count, handler) X(name##_ptds, count, handler)

#define SYNCLAB_CALLS(X)                                          \
  X(cuGetProcAddress, 4, get_address)                             \
  X(cuGetProcAddress_v2, 5, get_address)                          \
                                                                  \
  X(cuInit, 1, initialize)                                        \
  X(cuDevicePrimaryCtxRetain, 2, retain_primary)                  \
  X(cuDevicePrimaryCtxReset, 1, reset_primary)                    \
  X(cuDevicePrimaryCtxReset_v2, 1, reset_primary)                 \
  X(cuDevicePrimaryCtxSetFlags, 2, set_primary_flags)             \
  X(cuDevicePrimaryCtxSetFlags_v2, 2, set_primary_flags)          \
  X(cuDevicePrimaryCtxGetState, 3, get_primary_state)             \
  X(cuCtxCreate_v2, 3, create_context)                            \
  X(cuCtxCreate_v3, 5, create_context)                            \
  X(cuCtxCreate_v4, 4, create_context)                            \
  X(cuCtxSetFlags, 1, set_context_flags)                          \
  X(cuCtxGetFlags, 1, get_context_flags)                          \
  X(cuEventCreate, 2, create_event)                               \
  SYNCLAB_PTSZ(X, cuStreamSetAttribute, 3, set_stream_attribute)  \
  SYNCLAB_PTSZ(X, cuStreamGetAttribute, 3, get_stream_attribute)  \
                                                                  \
  SYNCLAB_PTSZ(X, cuLaunchKernel, 11, launch_kernel)              \
  SYNCLAB_PTSZ(X, cuLaunchCooperativeKernel, 10, launch_kernel)   \
  SYNCLAB_PTSZ(X, cuLaunchKernelEx, 4, launch_configured)         \
  SYNCLAB_PTSZ(X, cuGraphLaunch, 2, launch_graph)                 \
                                                                  \
  SYNCLAB_PTSZ(X, cuStreamQuery, 1, query)                        \
  X(cuEventQuery, 1, query)                                       \
                                                                  \
  SYNCLAB_PTSZ(X, cuStreamSynchronize, 1, synchronize)            \
  X(cuEventSynchronize, 1, synchronize)                           \
  X(cuCtxSynchronize, 0, synchronize)                             \
  X(cuCtxSynchronize_v2, 1, synchronize)                          \
                                                                  \
  SYNCLAB_PTDS(X, cuMemcpy, 3, may_wait)                          \
  SYNCLAB_PTDS(X, cuMemcpyHtoD_v2, 3, may_wait)                   \
  SYNCLAB_PTDS(X, cuMemcpyDtoH_v2, 3, may_wait)                   \
  SYNCLAB_PTDS(X, cuMemcpy2D_v2, 1, may_wait)                     \
  SYNCLAB_PTDS(X, cuMemcpy2DUnaligned_v2, 1, may_wait)            \
  SYNCLAB_PTDS(X, cuMemcpy3D_v2, 1, may_wait)                     \
  SYNCLAB_PTSZ(X, cuMemcpyAsync, 4, may_wait)                     \
  SYNCLAB_PTSZ(X, cuMemcpyHtoDAsync_v2, 4, may_wait)              \
  SYNCLAB_PTSZ(X, cuMemcpyDtoHAsync_v2, 4, may_wait)              \
  SYNCLAB_PTSZ(X, cuMemcpy2DAsync_v2, 2, may_wait)                \
  SYNCLAB_PTSZ(X, cuMemcpy3DAsync_v2, 2, may_wait)                \
  X(cuMemFree_v2, 1, may_wait)                                    \
  X(cuMemFreeHost, 1, may_wait)                                   \
  X(cuMemHostUnregister, 1, may_wait)
// clang-format on
