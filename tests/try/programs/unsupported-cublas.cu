// Refused: cuBLAS
#include <cublas_v2.h>  // REFUSED

#include <cmath>
#include <cstdio>

int main() {
  float values[4] = {1, 2, 3, 4}, dot = 0, *device;
  cudaMalloc(&device, sizeof values);
  cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSdot(handle, 4, device, 1, device, 1, &dot);
  cublasDestroy(handle);
  bool ok = std::fabs(dot - 30) < 1e-4f;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
