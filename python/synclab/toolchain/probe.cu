// Can this nvcc, with this compiler and driver, run a kernel here?
#include <cstdio>

__global__ void nothing() {}

int main() {
  nothing<<<1, 1>>>();
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaDeviceSynchronize();
  if (error == cudaSuccess) return 0;
  std::puts(error == cudaErrorInsufficientDriver ? "there is no driver, or it is older than nvcc"
                                                 : cudaGetErrorString(error));
  return 77;
}
