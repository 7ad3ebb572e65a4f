// With no stream in its policy, a scan runs in the default stream, and not behind its upload.
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <algorithm>
#include <cstdio>

int main() {
  const int n = 1 << 16;
  int *pinned, *counts;
  cudaMallocHost(&pinned, n * sizeof(int));
  cudaMalloc(&counts, n * sizeof(int));
  std::fill_n(pinned, n, 1);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
#ifdef FIXED
  const auto policy = thrust::cuda::par.on(stream);
#else
  const auto policy = thrust::cuda::par;
#endif

  cudaMemcpyAsync(counts, pinned, n * sizeof(int), cudaMemcpyHostToDevice, stream);  // RACE
  thrust::inclusive_scan(policy, counts, counts + n, counts);                        // RACE

  cudaDeviceSynchronize();
  int total = 0;
  cudaMemcpy(&total, counts + n - 1, sizeof total, cudaMemcpyDeviceToHost);
  std::puts(total == n ? "ok" : "bad");
}
