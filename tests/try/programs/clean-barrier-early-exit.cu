// Threads past the end return before a barrier, and barriers count and combine predicates.
#include <cstdio>

__global__ void mirror(int* out, int n) {
  __shared__ int tile[128];
  int base = blockIdx.x * blockDim.x, i = base + threadIdx.x;
  if (i >= n) return;
  int live = min(128, n - base);
  tile[threadIdx.x] = i;
  __syncthreads();
  out[i] = tile[live - 1 - threadIdx.x];
}

__global__ void poll(int* out) {
  int thirds = __syncthreads_count(threadIdx.x % 3 == 0);
  int all = __syncthreads_and(threadIdx.x < 99);
  int any = __syncthreads_or(threadIdx.x == 99);
  if (threadIdx.x == 0) *out = thirds * 100 + (all != 0) * 10 + (any != 0);
}

int main() {
  const int n = 170;
  int *device, result[n + 1];
  cudaMalloc(&device, sizeof result);
  mirror<<<3, 128>>>(device, n);
  poll<<<1, 100>>>(device + n);
  cudaMemcpy(result, device, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = result[n] == 3401;
  for (int i = 0; i < n; ++i) ok &= result[i] == (i < 128 ? 127 - i : 128 + n - 1 - i);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
