// The loop of waits leaves out the last of four streams, before a std::accumulate over them all.
#include <chrono>
#include <cstdio>
#include <numeric>
#include <thread>

__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }

int main() {
  const int parts = 4, n = 64;
  const size_t bytes = n * sizeof(int);
  int *device, *host;
  cudaStream_t streams[parts];
  cudaMalloc(&device, parts * bytes);
  cudaMallocHost(&host, parts * bytes);
  for (auto& stream : streams) cudaStreamCreate(&stream);
  for (int p = 0; p < parts; ++p) {
    int* part = device + p * n;
    fill<<<1, n, 0, streams[p]>>>(part, p + 1);
    cudaMemcpyAsync(host + p * n, part, bytes, cudaMemcpyDeviceToHost, streams[p]);  // RACE
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  for (int p = 0; p < parts - 1; ++p) cudaStreamSynchronize(streams[p]);
#ifdef FIXED
  cudaStreamSynchronize(streams[parts - 1]);
#endif
  int total = std::accumulate(host, host + parts * n, 0);  // RACE
  cudaDeviceSynchronize();
  std::puts(total == 10 * n ? "ok" : "bad");
  return total != 10 * n;
}
