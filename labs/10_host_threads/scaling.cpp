// Do more threads launch more kernels?
#include <deque>

#include "experiments.hpp"
#include "together.hpp"

namespace lab {
namespace {

enum class Way : std::uint8_t { one_stream, stream_each, per_thread, graphs };
constexpr std::array kNames{"one_stream", "stream_each", "per_thread", "graphs"};
constexpr int kInGraph = 50;

void launch_from(Trial& trial, Way way, int threads, long kernels) {
  std::deque<Stream> streams;
  std::deque<Graph> graphs;
  for (int number = 0; number < threads; ++number) {
    cudaStream_t stream = streams.emplace_back(cudaStreamNonBlocking);
    if (way == Way::graphs) {
      graphs.emplace_back(stream, [&] {
        for (int kernel = 0; kernel < kInGraph; ++kernel) {
          empty_kernel(stream);
        }
      });
    }
  }
  const long in_call = way == Way::graphs ? kInGraph : 1;
  const long calls = std::max(kernels / in_call / threads, 1L);
  const CpuUse cpu = together(threads, [&](int number, const Start& start) {
    // This handle is what the default stream means under nvcc --default-stream per-thread.
    cudaStream_t stream = way == Way::per_thread ? cudaStreamPerThread
                                                 : streams.at(way == Way::one_stream ? 0 : number);
    const auto launch = [&](long count) {
      for (long call = 0; call < count; ++call) {
        if (way == Way::graphs) {
          CUDA_CHECK(cudaGraphLaunch(graphs.at(number), stream));
        } else {
          empty_kernel(stream);
        }
      }
      CUDA_CHECK(cudaStreamSynchronize(stream));
    };
    launch(1);
    start();
    launch(calls);
  });
  trial.set("kernels_per_ms", static_cast<double>(threads * calls * in_call) / (cpu.wall / 1ms));
  trial.set("cpu_pct", percent(cpu.process, cpu.wall));
}

}  // namespace

void add_scaling(Lab& lab) {
  auto& scaling = lab.experiment(
      "scaling",
      "How many empty kernels do the threads launch and finish together? A graph has 50.",
      {"kernels_per_ms", "cpu_pct"});
  scaling.as_grid();
  for (const Way way : {Way::one_stream, Way::stream_each, Way::per_thread, Way::graphs}) {
    const long kernels = lab.count(way == Way::graphs ? 16000 : 4000);
    for (const int threads : {1, 2, 4, 8, 16}) {
      scaling.add({{"way", kNames.at(static_cast<int>(way))}, {"threads", threads}},
                  [=](Trial& trial) { launch_from(trial, way, threads, kernels); });
    }
  }
}

}  // namespace lab
