// A capture forks and joins, but one branch reads what the other writes, with no edge between.
#include <cstdio>

__global__ void produce(int* a) { a[threadIdx.x] = threadIdx.x; }
__global__ void consume(const int* a, int* b) { b[threadIdx.x] = a[threadIdx.x] + 1; }

int main() {
  int *a, *b, result[32];
  cudaStream_t origin, side;
  cudaEvent_t forked, produced, joined;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamCreate(&origin);
  cudaStreamCreate(&side);
  cudaEventCreate(&forked);
  cudaEventCreate(&produced);
  cudaEventCreate(&joined);
  cudaMalloc(&a, sizeof result);
  cudaMalloc(&b, sizeof result);
  cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal);
  cudaEventRecord(forked, origin);
  cudaStreamWaitEvent(side, forked);
  produce<<<1, 32, 0, origin>>>(a);  // RACE
#ifdef FIXED
  cudaEventRecord(produced, origin);
  cudaStreamWaitEvent(side, produced);
#endif
  consume<<<1, 32, 0, side>>>(a, b);  // RACE
  cudaEventRecord(joined, side);
  cudaStreamWaitEvent(origin, joined);
  cudaStreamEndCapture(origin, &graph);
  cudaGraphInstantiateWithFlags(&exec, graph, 0);
  cudaGraphLaunch(exec, origin);
  cudaStreamSynchronize(origin);
  cudaMemcpy(result, b, sizeof result, cudaMemcpyDeviceToHost);
  bool ok = true;
  for (int i = 0; i < 32; ++i) ok &= result[i] == i + 1;
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
