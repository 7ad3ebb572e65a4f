// Each std::thread works on its own slice in cudaStreamPerThread and waits; main only joins them.
#include <cstdio>
#include <thread>
#include <vector>

constexpr int kWorkers = 4, kSlice = 64;
constexpr size_t kBytes = kSlice * sizeof(int);

__global__ void add(int* data, int amount) { data[threadIdx.x] += amount; }

void work(int* slice, int id) {
  int* device;
  cudaMalloc(&device, kBytes);
  cudaMemcpyAsync(device, slice, kBytes, cudaMemcpyHostToDevice, cudaStreamPerThread);
  add<<<1, kSlice, 0, cudaStreamPerThread>>>(device, 1000 * id);
  cudaMemcpyAsync(slice, device, kBytes, cudaMemcpyDeviceToHost, cudaStreamPerThread);
  cudaStreamSynchronize(cudaStreamPerThread);
  cudaFree(device);
}

int main() {
  int* host;
  cudaMallocHost(&host, kWorkers * kBytes);
  for (int i = 0; i < kWorkers * kSlice; ++i) host[i] = i;
  std::vector<std::thread> workers;
  for (int id = 0; id < kWorkers; ++id) workers.emplace_back(work, host + id * kSlice, id);
  for (auto& worker : workers) worker.join();
  bool ok = true;
  for (int i = 0; i < kWorkers * kSlice; ++i) ok &= host[i] == i + 1000 * (i / kSlice);
  cudaFreeHost(host);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
