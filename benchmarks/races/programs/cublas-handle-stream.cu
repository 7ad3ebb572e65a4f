// The handle is left on the default stream, while a non-blocking stream fills the product's input.
#include <cublas_v2.h>

#include <cstdio>

__global__ void fill(float* matrix) { matrix[blockIdx.x * blockDim.x + threadIdx.x] = 2; }

int main() {
  const int n = 256;
  const float one = 1, zero = 0;
  float *a, *c;
  cudaMalloc(&a, n * n * sizeof(float));
  cudaMalloc(&c, n * n * sizeof(float));
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cublasHandle_t handle;
  cublasCreate(&handle);
  // The first product sets cuBLAS up, which may wait for the GPU.
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &zero, c, n);
  cudaDeviceSynchronize();

#ifdef FIXED
  cublasSetStream(handle, stream);
#endif
  fill<<<n, n, 0, stream>>>(a);                                                           // RACE
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &zero, c, n);  // RACE

  cudaDeviceSynchronize();
  float corner = 0;
  cudaMemcpy(&corner, c, sizeof corner, cudaMemcpyDeviceToHost);
  std::puts(corner == 4 * n ? "ok" : "bad");
}
