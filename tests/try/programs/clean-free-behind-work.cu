// cudaFree and cudaStreamDestroy are called with work still queued. An event covers the result.
#include <cstdio>

struct Scratch {
  explicit Scratch(int n) { cudaMalloc(&data, n * sizeof(int)); }
  Scratch(const Scratch&) = delete;
  ~Scratch() { cudaFree(data); }
  int* data;
};

__global__ void fill(int* data, int value) { data[threadIdx.x] = value; }
__global__ void sum(const int* data, int* total) { atomicAdd(total, data[threadIdx.x]); }

int main() {
  int *total, *host;
  cudaStream_t stream;
  cudaEvent_t done;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreate(&done);
  cudaMalloc(&total, sizeof(int));
  cudaMallocHost(&host, sizeof(int));
  cudaMemsetAsync(total, 0, sizeof(int), stream);
  for (int round = 1; round <= 3; ++round) {
    Scratch scratch(128);
    fill<<<1, 128, 0, stream>>>(scratch.data, round);
    sum<<<1, 128, 0, stream>>>(scratch.data, total);
  }
  cudaMemcpyAsync(host, total, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaEventRecord(done, stream);
  cudaStreamDestroy(stream);
  cudaFree(total);
  cudaEventSynchronize(done);
  bool ok = *host == 768;
  cudaFreeHost(host);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
