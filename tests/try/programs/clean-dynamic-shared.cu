// Dynamic and static shared memory, also in a template, in two streams at once.
#include <cstdio>

template <typename T>
__global__ void reverse(T* data) {
  extern __shared__ __align__(8) unsigned char raw[];
  __shared__ T bias;
  T* tile = reinterpret_cast<T*>(raw);
  if (threadIdx.x == 0) bias = sizeof(T);
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  data[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x] + bias;
}

__global__ void rotate(int* data) {
  extern __shared__ int ring[];
  ring[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = ring[(threadIdx.x + 1) % blockDim.x];
}

int main() {
  const int n = 96;
  int *narrow, narrow_result[n];
  long long *wide, wide_result[n];
  cudaStream_t a, b;
  cudaStreamCreate(&a);
  cudaStreamCreate(&b);
  cudaMalloc(&narrow, sizeof narrow_result);
  cudaMalloc(&wide, sizeof wide_result);
  reverse<<<1, n, n * sizeof(int), a>>>(narrow);
  reverse<long long><<<1, n, n * sizeof(long long), b>>>(wide);
  rotate<<<1, n, n * sizeof(int), a>>>(narrow);
  // The default stream waits for both blocking streams.
  cudaMemcpy(narrow_result, narrow, sizeof narrow_result, cudaMemcpyDeviceToHost);
  cudaMemcpy(wide_result, wide, sizeof wide_result, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int i = 0; i < n; ++i)
    ok &= narrow_result[i] == n - 1 - (i + 1) % n + 4 && wide_result[i] == n - 1 - i + 8;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
