// A loop that ends when its data says so, with no trip to the host in between: a WHILE node.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect 27 to reach 1 in 111 steps, from one launch by the host.
#include <unistd.h>

#include <cstdio>

#if CUDART_VERSION >= 12040
__global__ void step(int* number, int* steps, cudaGraphConditionalHandle again) {
  *number = *number % 2 == 0 ? *number / 2 : 3 * *number + 1;
  ++*steps;
  cudaGraphSetConditional(again, *number != 1);
}

int main() {
  alarm(30);  // Never hang.
  if (int driver = 0; cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    std::fprintf(stderr, "CUDA failed: no NVIDIA driver was found.\n");
    return 1;
  }
  const auto check = [](cudaError_t error) {
    if (error != cudaSuccess) {
      std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
      _exit(1);
    }
  };
  int* state = nullptr;
  cudaStream_t stream{};
  check(cudaMallocHost(&state, 2 * sizeof(int)));
  check(cudaStreamCreate(&stream));
  state[0] = 27;
  state[1] = 0;

  cudaGraph_t graph{};
  cudaGraphConditionalHandle again{};
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.handle = again;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node{};
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
  check(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif

  cudaGraph_t body = loop.conditional.phGraph_out[0];
  check(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeGlobal));
  step<<<1, 1, 0, stream>>>(&state[0], &state[1], again);
  check(cudaStreamEndCapture(stream, &body));

  cudaGraphExec_t replay{};
  check(cudaGraphInstantiate(&replay, graph, 0));
  check(cudaGraphLaunch(replay, stream));
  check(cudaStreamSynchronize(stream));
  std::printf("27 reached %d in %d steps, from one launch.\n", state[0], state[1]);
}
#else
int main() {
  std::fprintf(stderr, "CUDA failed: a WHILE node takes CUDA 12.4 or later.\n");
  return 1;
}
#endif
