// Compiled for the oldest and a newer architecture, for machine_code_test.cpp to read.
#include <cuda.h>

__constant__ int table[64];

extern "C" __global__ void plain(const int* __restrict__ in, int* out) { out[1] = *in + *out; }
extern "C" __global__ void polls(volatile int* flag, int* out) { *out = *flag; }
extern "C" __global__ void signals(volatile int* flag) { *flag = 1; }
extern "C" __global__ void reads_constant(int* out) { *out = table[5]; }
extern "C" __global__ void indexes_constant(int* out) { *out = table[threadIdx.x]; }

#if __CUDA_ARCH__ >= 900
extern "C" __global__ void loads_tensor(const __grid_constant__ CUtensorMap map, unsigned at) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, "
      "0}], [%0];" ::"r"(at),
      "l"(&map));
}
extern "C" __global__ void stores_tensor(const __grid_constant__ CUtensorMap map, unsigned at) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {0, 0}], [%0];" ::"r"(at),
      "l"(&map));
}
#endif

extern "C" __global__ void counts(int* count, float* sum) {
  atomicAdd(count, 1);
  atomicAdd(sum, 1);
  atomicMax(count + threadIdx.x, 3);
}
extern "C" __global__ void locks(int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
}
extern "C" __global__ void takes_ticket(int* next) { next[1] = atomicAdd(next, 1); }
extern "C" __global__ void tells_host(int* count) { atomicAdd_system(count, 1); }
extern "C" __global__ void fences(int* count) {
  __threadfence();
  atomicAdd(count, 1);
}
