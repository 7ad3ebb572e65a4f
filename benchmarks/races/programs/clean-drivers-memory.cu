// Two streams print and meet at grid barriers, which use the driver's own memory. Then the device
// is reset, and they do it again.
#include <cooperative_groups.h>

#include <cstdio>

__global__ void count(int* total) {
  atomicAdd(total, 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x == 0) printf("%d\n", *total);
}

int main() {
  bool ok = true;
  for (int round = 0; round < 2; ++round) {
    for (int index = 0; index < 2; ++index) {
      int* total;
      cudaStream_t stream;
      cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
      cudaMalloc(&total, sizeof(int));
      cudaMemsetAsync(total, 0, sizeof(int), stream);
      void* arguments[] = {&total};
      cudaLaunchCooperativeKernel(count, 4, 32, arguments, 0, stream);
    }
    ok = cudaDeviceSynchronize() == cudaSuccess && cudaDeviceReset() == cudaSuccess && ok;
  }
  std::puts(ok ? "ok" : "bad");
}
