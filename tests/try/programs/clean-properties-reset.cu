// Device properties and occupancy size a launch, an error is checked, and the device is reset.
#include <cstdio>

__global__ void count(int* total, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(total, 1);
}

bool counts(int blocks, int threads) {
  int *total, result = 0;
  cudaMalloc(&total, sizeof result);
  cudaMemset(total, 0, sizeof result);
  count<<<blocks, threads>>>(total, 5000);
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  return result == 5000;  // The reset frees the counter.
}

int main() {
  int devices = 0, warp = 0, resident = 0, grid = 0, block = 0;
  size_t available = 0, memory = 0;
  cudaDeviceProp prop;
  cudaGetDeviceCount(&devices);
  cudaSetDevice(0);
  cudaGetDeviceProperties(&prop, 0);
  cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, 0);
  cudaMemGetInfo(&available, &memory);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, count, 128, 0);
  cudaOccupancyMaxPotentialBlockSize(&grid, &block, count);
  bool ok = devices > 0 && warp == 32 && prop.warpSize == 32 && prop.maxThreadsPerBlock == 1024;
  ok &= prop.name[0] && prop.sharedMemPerBlock >= 48 * 1024 && memory > 0 && available <= memory;
  ok &= resident > 0 && resident * 128 <= prop.maxThreadsPerMultiProcessor && grid > 0;
  count<<<1, prop.maxThreadsPerBlock + 1>>>(nullptr, 0);
  ok &= cudaGetLastError() != cudaSuccess;
  ok &= cudaGetLastError() == cudaSuccess;
  ok &= counts(prop.multiProcessorCount, 128);
  ok &= cudaDeviceReset() == cudaSuccess;
  ok &= counts(2, block);
  ok &= cudaDeviceReset() == cudaSuccess;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
