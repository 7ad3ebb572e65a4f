// Launches graphs with every common kind of node, from two threads and in two contexts in turn.
#include <unistd.h>

#include <cstdio>
#include <thread>

namespace {

__global__ void spin(long long cycles) {
  for (const long long begin = clock64(); clock64() - begin < cycles;) {
  }
}

__global__ void count_up(int* count, cudaGraphConditionalHandle loop) {
  cudaGraphSetConditional(loop, ++*count % 5 != 0 ? 1 : 0);
}

int sum_by_graph() {
  cudaStream_t stream{}, inner{};
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&inner, cudaStreamNonBlocking);
  int *count = nullptr, *seen = nullptr, *scratch = nullptr;
  cudaMalloc(&count, sizeof(int));
  cudaMallocHost(&seen, 2 * sizeof(int));
  cudaMemsetAsync(count, 0, sizeof(int), stream);
  seen[1] = 0;

  cudaGraph_t loop{}, rest{};
  cudaGraphCreate(&loop, 0);
  cudaGraphNodeParams node{cudaGraphNodeTypeConditional};
  cudaGraphConditionalHandleCreate(&node.conditional.handle, loop, 1, cudaGraphCondAssignDefault);
  node.conditional.type = cudaGraphCondTypeWhile;
  node.conditional.size = 1;
  cudaGraphNode_t added{};
  cudaGraphAddNode(&added, loop, nullptr, nullptr, 0, &node);
  cudaStreamBeginCaptureToGraph(inner, node.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                cudaStreamCaptureModeThreadLocal);
  count_up<<<1, 1, 0, inner>>>(count, node.conditional.handle);
  cudaStreamEndCapture(inner, nullptr);

  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  cudaMallocAsync(&scratch, 1024, stream);
  cudaMemsetAsync(scratch, 0, 1024, stream);
  spin<<<1, 1, 0, stream>>>(800'000);
  cudaFreeAsync(scratch, stream);
  cudaMemcpyAsync(seen, count, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaLaunchHostFunc(
      stream, [](void* pair) { static_cast<int*>(pair)[1] += static_cast<int*>(pair)[0]; }, seen);
  cudaStreamEndCapture(stream, &rest);

  cudaGraphExec_t first{}, second{};
  cudaGraphInstantiate(&first, loop, 0);
  cudaGraphInstantiate(&second, rest, 0);
  for (int i = 0; i < 300; ++i) {
    cudaGraphLaunch(first, stream);
    cudaGraphLaunch(second, stream);
    cudaStreamSynchronize(stream);
  }
  cudaGraphExecDestroy(first);
  cudaGraphExecDestroy(second);
  return cudaGetLastError() == cudaSuccess ? seen[1] : -1;
}

}  // namespace

int main() {
  alarm(100);
  for (int round = 0; round < 2; ++round) {
    printf("%d\n", sum_by_graph());
    int other = 0;
    std::thread([&] { other = sum_by_graph(); }).join();
    printf("%d\n", other);
    cudaDeviceReset();
  }
}
