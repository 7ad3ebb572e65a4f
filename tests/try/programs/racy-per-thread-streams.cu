// Joining a thread does not wait for its cudaStreamPerThread, which is not the joiner's stream.
#include <unistd.h>

#include <cstdio>
#include <thread>

__global__ void produce(int* data) { data[threadIdx.x] = 7; }

int main() {
  const size_t bytes = 32 * sizeof(int);
  int *device, *host;
  cudaMalloc(&device, bytes);
  cudaMallocHost(&host, bytes);
  std::thread worker([=] {
    produce<<<1, 32, 0, cudaStreamPerThread>>>(device);  // RACE
#ifdef FIXED
    cudaStreamSynchronize(cudaStreamPerThread);
#else
    usleep(50000);
#endif
  });
  worker.join();
  cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, cudaStreamPerThread);  // RACE
  cudaStreamSynchronize(cudaStreamPerThread);
  bool ok = true;
  for (int i = 0; i < 32; ++i) ok &= host[i] == 7;
  cudaDeviceSynchronize();
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
