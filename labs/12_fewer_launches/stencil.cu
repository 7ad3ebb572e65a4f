#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include "common/error.hpp"
#include "stencil.hpp"

namespace lab {
namespace {

constexpr unsigned kThreads = 1024;

__device__ void advance(const Field& field) {
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < field.words;
       i += gridDim.x * kThreads) {
    field.next[i] = stencil(field.now, i, field.words);
  }
}

__global__ void step(Field field) { advance(field); }

__global__ void dependent_step(Field field) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();            // Waits until the kernel before has ended.
  cudaTriggerProgrammaticLaunchCompletion();  // Lets the next one start, and wait there in turn.
#endif
  advance(field);
}

__global__ void all_steps(Field field, long steps) {
  for (long step = 0; step < steps; ++step) {
    advance(field);
    field = {field.next, field.now, field.words, field.blocks};
    cooperative_groups::this_grid().sync();
  }
}

}  // namespace

void step_kernel(cudaStream_t stream, Field field) {
  step<<<field.blocks, kThreads, 0, stream>>>(field);
  CUDA_CHECK(cudaGetLastError());
}

void dependent_step_kernel(cudaStream_t stream, Field field) {
  cudaLaunchAttribute may_overlap{};
  may_overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  may_overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch{field.blocks, kThreads, 0, stream, &may_overlap, 1};
  CUDA_CHECK(cudaLaunchKernelEx(&launch, dependent_step, field));
}

// A cooperative launch promises that all blocks run at once, which a grid barrier needs.
void all_steps_kernel(cudaStream_t stream, Field field, long steps) {
  void* arguments[] = {&field, &steps};
  CUDA_CHECK(cudaLaunchCooperativeKernel(all_steps, field.blocks, kThreads, arguments, 0, stream));
}

// What counts is the code that was loaded: a new GPU may be running an older one's.
bool has_dependent_launch() {
  cudaFuncAttributes kernel{};
  CUDA_CHECK(cudaFuncGetAttributes(&kernel, dependent_step));
  return kernel.ptxVersion >= 90;
}

}  // namespace lab
