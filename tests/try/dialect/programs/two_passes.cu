// __CUDA_ARCH__ is defined in device code, and not in host code.
#include <string>

#include "expect.cuh"
#include "sides.cuh"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
__device__ double atomicAdd(double*, double) { return -1; }
#endif

__device__ int only_on_device();
#ifdef __CUDA_ARCH__
__device__ int only_on_device() { return 5; }
#endif
__device__ int calls_it() { return only_on_device(); }

__host__ __device__ int idle() {
#ifndef __CUDA_ARCH__
  asm volatile("nop");
#endif
  return side_as<int>();
}

int constructed = 0;
struct Once {
  Once() {
    ++constructed;
    printf("once\n");
  }
} once;
static __device__ int table[2] = {1, 2};

static __global__ void look(double* sum, int arch) {
  EXPECT(kSide == arch && side() == arch && side_as<long>() == arch && idle() == arch);
  EXPECT(calls_it() == 5 && table[1] == 20);
  __shared__ double tile[2];
  tile[1] = 2;
  *sum = 1;
  EXPECT(atomicAdd(sum, tile[1]) == 1);
}

template <typename F>
__global__ void apply(double* out, F f) {
  *out = f();
}

int main() {
  EXPECT(kSide == 0 && side() == 0 && side_as<long>() == 0 && idle() == 0 && constructed == 1);
  cudaDeviceProp gpu;
  EXPECT(cudaGetDeviceProperties(&gpu, 0) == cudaSuccess);
  const int arch = gpu.major * 100 + gpu.minor * 10;
  double* out;
  const int twenty = 20;
  EXPECT(cudaMalloc(&out, sizeof *out) == cudaSuccess);
  EXPECT(cudaMemcpyToSymbol(table, &twenty, sizeof twenty, sizeof(int)) == cudaSuccess);
  look<<<1, 1>>>(out, arch);
  EXPECT(fetch(out) == 3);
  const auto both = [] __host__ __device__() { return side(); };
  apply<<<1, 1>>>(out, both);
  EXPECT(fetch(out) == arch && both() == 0);
  apply<<<1, 1>>>(out, [=] __device__() { return twenty + side(); });
  EXPECT(fetch(out) == arch + 20);
  return finish();
}
