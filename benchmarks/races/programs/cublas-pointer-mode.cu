// In device pointer mode a dot product no longer waits, but its result is fetched as if it did.
#include <cublas_v2.h>

#include <cstdio>
#include <vector>

int main() {
  const int n = 4096;
  const std::vector<float> twos(n, 2);
  float *x, *dot;
  cudaMalloc(&x, n * sizeof(float));
  cudaMalloc(&dot, sizeof(float));
  cudaMemcpy(x, twos.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSetStream(handle, stream);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  cudaDeviceSynchronize();

  cublasSdot(handle, n, x, 1, x, 1, dot);  // RACE
#ifdef FIXED
  cudaStreamSynchronize(stream);
#endif
  float result = 0;
  cudaMemcpy(&result, dot, sizeof result, cudaMemcpyDeviceToHost);  // RACE

  cudaDeviceSynchronize();
  std::puts(result == 4 * n ? "ok" : "bad");
}
