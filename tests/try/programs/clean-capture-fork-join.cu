// A captured graph forks into two readers of one buffer and joins. It is launched three times.
#include <cstdio>
#include <initializer_list>

__global__ void scale(const int* in, int* out, int k) { out[threadIdx.x] = k * in[threadIdx.x]; }
__global__ void add(int* a, const int* b) { a[threadIdx.x] += b[threadIdx.x]; }

int main() {
  const int n = 48;
  const size_t bytes = n * sizeof(int);
  int *host, *in, *left, *right;
  cudaStream_t origin, side;
  cudaEvent_t forked, joined;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaMallocHost(&host, bytes);
  for (int** buffer : {&in, &left, &right}) cudaMalloc(buffer, bytes);
  cudaStreamCreateWithFlags(&origin, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&forked, cudaEventDisableTiming);
  cudaEventCreateWithFlags(&joined, cudaEventDisableTiming);
  cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(in, host, bytes, cudaMemcpyHostToDevice, origin);
  cudaEventRecord(forked, origin);
  cudaStreamWaitEvent(side, forked);
  scale<<<1, n, 0, origin>>>(in, left, 2);
  scale<<<1, n, 0, side>>>(in, right, 3);
  cudaEventRecord(joined, side);
  cudaStreamWaitEvent(origin, joined);
  add<<<1, n, 0, origin>>>(left, right);
  cudaMemcpyAsync(host, left, bytes, cudaMemcpyDeviceToHost, origin);
  cudaStreamEndCapture(origin, &graph);
  for (int i = 0; i < n; ++i) host[i] = i;  // A capture runs nothing, so this is no race.
  cudaGraphInstantiate(&exec, graph, NULL, NULL, 0);
  cudaGraphDestroy(graph);
  for (int round = 0; round < 3; ++round) cudaGraphLaunch(exec, origin);
  cudaStreamSynchronize(origin);
  bool ok = true;
  for (int i = 0; i < n; ++i) ok &= host[i] == 125 * i;
  cudaGraphExecDestroy(exec);
  std::puts(ok ? "ok" : "bad");
  return !ok;
}
