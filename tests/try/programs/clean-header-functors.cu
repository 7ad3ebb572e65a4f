// Functors and device lambdas, with the kernel and its launch in an included .cuh.
#include <cstdio>

#include "transform.cuh"

struct Affine {
  int scale, offset;
  __host__ __device__ int operator()(int x) const { return scale * x + offset; }
};

struct Square {
  __device__ __forceinline__ int operator()(int x) const {
    auto times = [x](auto y) { return x * y; };
    return times(x);
  }
};

int main() {
  const int n = 100;
  int values[n], *device;
  for (int i = 0; i < n; ++i) values[i] = i;
  cudaMalloc((void**)&device, sizeof values);
  cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice);
  const Affine affine{3, -5};
  bool ok = transform(device, n, affine) == cudaSuccess;
  ok &= transform(device, n, Square{}) == cudaSuccess;
  cudaMemcpy(values, device, sizeof values, cudaMemcpyDeviceToHost);
  for (int i = 0; i < n; ++i) ok &= values[i] == affine(i) * affine(i);
  cudaFree(device);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
