// A prefix sum in blocks of 1,024 threads, with barriers inside a device function.
#include <cstdio>
#include <numeric>
#include <vector>

constexpr int kBlock = 1024;

__device__ int block_scan(int value) {
  __shared__ int sums[kBlock];
  sums[threadIdx.x] = value;
  for (int step = 1; step < kBlock; step *= 2) {
    __syncthreads();
    int left = threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
    __syncthreads();
    sums[threadIdx.x] += left;
  }
  return sums[threadIdx.x];
}

__global__ void __launch_bounds__(kBlock) scan(int* data) {
  int i = blockIdx.x * kBlock + threadIdx.x;
  data[i] = block_scan(data[i]);
}

int main() {
  const int blocks = 3, n = blocks * kBlock;
  std::vector<int> values(n), result(n);
  for (int i = 0; i < n; ++i) values[i] = i % 13;
  int* device;
  cudaMalloc(&device, n * sizeof(int));
  cudaMemcpy(device, values.data(), n * sizeof(int), cudaMemcpyHostToDevice);
  scan<<<blocks, kBlock>>>(device);
  cudaMemcpy(result.data(), device, n * sizeof(int), cudaMemcpyDeviceToHost);
  for (auto p = values.begin(); p != values.end(); p += kBlock) std::partial_sum(p, p + kBlock, p);
  bool ok = result == values;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
