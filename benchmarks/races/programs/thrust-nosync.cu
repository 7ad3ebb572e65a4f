// par_nosync returns before its work is done, and an element is read through the default stream.
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>

#include <cstdio>

int main() {
  const int n = 1 << 16;
  thrust::device_vector<int> indices(n);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaDeviceSynchronize();

  thrust::sequence(thrust::cuda::par_nosync.on(stream), indices.begin(), indices.end());  // RACE
#ifdef FIXED
  cudaStreamSynchronize(stream);
#endif
  const int last = indices[n - 1];  // RACE

  cudaDeviceSynchronize();
  std::puts(last == n - 1 ? "ok" : "bad");
}
