// The download was copied from the upload, and still says cudaMemcpyHostToDevice.
#include <cstdio>

__global__ void twice(int* data) { data[threadIdx.x] *= 2; }

int main() {
  int values[32], *device;
  for (int i = 0; i < 32; ++i) values[i] = i;
  cudaMalloc(&device, sizeof values);
  cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice);
  twice<<<1, 32>>>(device);
  cudaMemcpy(values, device, sizeof values, cudaMemcpyHostToDevice);  // FAULT
  std::puts(values[31] == 62 ? "ok" : "bad");
  cudaFree(device);
}
