// Scratch memory is freed in the stream that allocated it, while cuBLAS reads it in another.
#include <cublas_v2.h>

#include <cstdio>

__global__ void fill(float* values) { values[threadIdx.x] = 2; }

int main() {
  const int n = 1024;
  const float three = 3;
  float *scratch, *sums;
  cudaMalloc(&sums, n * sizeof(float));
  cudaMemset(sums, 0, n * sizeof(float));
  cudaStream_t owner, user;
  cudaStreamCreateWithFlags(&owner, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&user, cudaStreamNonBlocking);
  cudaEvent_t filled;
  cudaEventCreateWithFlags(&filled, cudaEventDisableTiming);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSetStream(handle, user);
  cudaDeviceSynchronize();

  cudaMallocAsync(&scratch, n * sizeof(float), owner);
  fill<<<1, n, 0, owner>>>(scratch);
  cudaEventRecord(filled, owner);
  cudaStreamWaitEvent(user, filled);
  cublasSaxpy(handle, n, &three, scratch, 1, sums, 1);  // RACE
#ifdef FIXED
  cudaFreeAsync(scratch, user);
#else
  cudaFreeAsync(scratch, owner);  // RACE
#endif

  cudaDeviceSynchronize();
  float first = 0;
  cudaMemcpy(&first, sums, sizeof first, cudaMemcpyDeviceToHost);
  std::puts(first == 6 ? "ok" : "bad");
}
