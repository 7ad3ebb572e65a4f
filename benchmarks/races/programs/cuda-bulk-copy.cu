// A kernel moves a tile through shared memory with async copies, and a memset does not wait.
#include <cuda_pipeline.h>

#include <cstdio>

__global__ void move(const int4* from, int4* to) {
  __shared__ int4 tile[32];
  __pipeline_memcpy_async(&tile[threadIdx.x], &from[threadIdx.x], sizeof(int4));
  __pipeline_commit();
  __pipeline_wait_prior(0);
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async;");
  __syncthreads();
  if (threadIdx.x == 0) {
    const auto source = static_cast<unsigned>(__cvta_generic_to_shared(tile));
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;" ::"l"(to),
                 "r"(source));
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  }
#else
  to[threadIdx.x] = tile[threadIdx.x];
#endif
}

int main() {
  int4 *from, *to;
  cudaMalloc(&from, 1024);
  cudaMalloc(&to, 1024);
  cudaStream_t left, right;
  cudaStreamCreate(&left);
  cudaStreamCreate(&right);
#ifdef FIXED
  const int first = 32;
#else
  const int first = 31;
#endif

  move<<<1, 32, 0, left>>>(from, to);           // RACE
  cudaMemsetAsync(from + first, 0, 16, right);  // RACE
  cudaMemsetAsync(to + first, 0, 16, right);    // RACE

  std::puts(cudaDeviceSynchronize() == cudaSuccess ? "ok" : "bad");
}
