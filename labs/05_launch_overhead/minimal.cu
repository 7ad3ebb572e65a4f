// A kernel that does nothing still costs microseconds, and far less in a graph.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect each line to be well below the one before.
#include <unistd.h>

#include <chrono>
#include <cstdio>

#ifdef SYNCLAB_GPULESS
const int kKernels = 3;  // With no GPU, only the calls and their order mean anything.
#else
const int kKernels = 1000;
#endif

__global__ void nothing() {}

// Each way returns how many calls the host made.
int sync_each(cudaStream_t stream, cudaGraphExec_t) {
  for (int i = 0; i < kKernels; ++i) {
    nothing<<<1, 1, 0, stream>>>();
    cudaStreamSynchronize(stream);
  }
  return 2 * kKernels;
}

int queued(cudaStream_t stream, cudaGraphExec_t) {
  for (int i = 0; i < kKernels; ++i) nothing<<<1, 1, 0, stream>>>();
  cudaStreamSynchronize(stream);
  return kKernels + 1;
}

int as_graph(cudaStream_t stream, cudaGraphExec_t replay) {
  cudaGraphLaunch(replay, stream);
  cudaStreamSynchronize(stream);
  return 2;
}

int main() {
  alarm(30);  // Never hang.
  if (int driver = 0; cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    std::fprintf(stderr, "CUDA failed: no NVIDIA driver was found.\n");
    return 1;
  }
  cudaStream_t stream{};
  cudaGraph_t graph{};
  cudaGraphExec_t replay{};
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < kKernels; ++i) nothing<<<1, 1, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph, 0);
  cudaGraphLaunch(replay, stream);  // The first replay also uploads the graph.
  cudaStreamSynchronize(stream);

  const struct {
    const char* name;
    int (*run)(cudaStream_t, cudaGraphExec_t);
  } ways[] = {{"a sync each", sync_each}, {"queued", queued}, {"in a graph", as_graph}};
  for (const auto& way : ways) {
    const auto begin = std::chrono::steady_clock::now();
    const int calls = way.run(stream, replay);
    [[maybe_unused]] const std::chrono::duration<double, std::micro> all =
        std::chrono::steady_clock::now() - begin;

    if (const cudaError_t error = cudaGetLastError()) {
      std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
      return 1;
    }
    std::printf("%-12s %4d calls for %d kernels", way.name, calls, kKernels);
#ifndef SYNCLAB_GPULESS
    std::printf(", %5.2f us a kernel", all.count() / kKernels);
#endif
    std::printf("\n");
  }
}
