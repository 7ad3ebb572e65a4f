// The kernel is given the vector's own pageable memory in place of its copy on the device.
#include <cstdio>
#include <vector>

__global__ void twice(int* data) {
  data[threadIdx.x] *= 2;  // FAULT
}

int main() {
  std::vector<int> values(32, 4);
  int* device;
  cudaMalloc(&device, 32 * sizeof(int));
  cudaMemcpy(device, values.data(), 32 * sizeof(int), cudaMemcpyHostToDevice);
  twice<<<1, 32>>>(values.data());
  cudaError_t status = cudaDeviceSynchronize();
  std::puts(status == cudaSuccess && values[0] == 8 ? "ok" : "bad");
  cudaFree(device);
}
