// A graph is built node by node, and an edge from a child graph to its consumer is missing.
#include <cstdio>

__global__ void produce(int* values) { values[threadIdx.x] = threadIdx.x; }
__global__ void consume(const int* values, int* out) { out[threadIdx.x] = values[threadIdx.x]; }

int main() {
  int *values, *out;
  cudaMalloc(&values, 128);
  cudaMalloc(&out, 128);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaGraph_t child, graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  produce<<<1, 32, 0, stream>>>(values);
  cudaStreamEndCapture(stream, &child);
  void* arguments[] = {&values, &out};
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(consume), 1, 32, 0, arguments};
#ifdef FIXED
  const size_t edges = 1;
#else
  const size_t edges = 0;
#endif

  cudaGraphNode_t first, second;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddChildGraphNode(&first, graph, nullptr, 0, child);    // RACE
  cudaGraphAddKernelNode(&second, graph, &first, edges, &launch);  // RACE
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphDestroy(graph);
  for (int step = 0; step < 20; ++step) cudaGraphLaunch(executable, stream);

  std::puts(cudaDeviceSynchronize() == cudaSuccess ? "ok" : "bad");
}
