// A graph ends in a download, and the host reads it with no wait for the graph's launch.
#include <unistd.h>

#include <cstdio>

__global__ void cubes(int* out) { out[threadIdx.x] = threadIdx.x * threadIdx.x * threadIdx.x; }

int main() {
  const size_t bytes = 16 * sizeof(int);
  int *device, *host;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamCreate(&stream);
  cudaMalloc(&device, bytes);
  cudaMallocHost(&host, bytes);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cubes<<<1, 16, 0, stream>>>(device);
  cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream);  // RACE
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&exec, graph, 0);
  cudaGraphLaunch(exec, stream);
#ifdef FIXED
  cudaStreamSynchronize(stream);
#else
  usleep(100000);
#endif
  bool ok = host[10] == 1000;  // RACE
  cudaDeviceSynchronize();
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
