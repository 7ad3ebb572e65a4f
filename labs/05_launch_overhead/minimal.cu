// A kernel that does nothing still costs microseconds, and far less in a graph.
//   nvcc minimal.cu -o minimal && ./minimal
// Expect each line to be well below the one before.
#ifdef SYNCLAB_GPULESS
#error "Its point is a speed, so it needs a GPU."
#endif

#include <unistd.h>

#include <chrono>
#include <cstdio>

__global__ void nothing() {}

int main() {
  alarm(30);  // Never hang.
  if (int driver = 0; cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    std::fprintf(stderr, "CUDA failed: no NVIDIA driver was found.\n");
    return 1;
  }
  const int launches = 1000;
  cudaStream_t stream{};
  cudaGraph_t graph{};
  cudaGraphExec_t replay{};
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < launches; ++i) nothing<<<1, 1, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph, 0);
  cudaGraphLaunch(replay, stream);  // The first replay also uploads the graph.
  cudaStreamSynchronize(stream);

  const char* names[] = {"a sync each", "queued", "in a graph"};
  for (int way = 0; way < 3; ++way) {
    const auto begin = std::chrono::steady_clock::now();
    for (int i = 0; i < launches && way < 2; ++i) {
      nothing<<<1, 1, 0, stream>>>();
      if (way == 0) cudaStreamSynchronize(stream);
    }
    if (way == 2) cudaGraphLaunch(replay, stream);
    cudaStreamSynchronize(stream);
    const std::chrono::duration<double, std::micro> all = std::chrono::steady_clock::now() - begin;

    if (const cudaError_t error = cudaGetLastError()) {
      std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
      return 1;
    }
    std::printf("%-12s %5.2f us a kernel\n", names[way], all.count() / launches);
  }
}
