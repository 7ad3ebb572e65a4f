// Joining a thread is taken for a wait for the work that it queued in its stream.
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/replace.h>

#include <cstdio>
#include <thread>

int main() {
  thrust::device_vector<int> cells(1 << 16);
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaDeviceSynchronize();

  std::thread producer([&] {
    thrust::fill(thrust::cuda::par_nosync.on(first), cells.begin(), cells.end(), 4);  // RACE
#ifdef FIXED
    cudaStreamSynchronize(first);
#endif
  });
  producer.join();
  std::thread consumer([&] {
    const auto policy = thrust::cuda::par.on(second);
    thrust::replace(policy, cells.begin(), cells.end(), 4, 8);  // RACE
  });
  consumer.join();

  cudaDeviceSynchronize();
  const int last = cells.back();
  std::puts(last == 8 ? "ok" : "bad");
}
