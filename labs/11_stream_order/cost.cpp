// What does a dependency cost? Each kernel of a chain needs the one before, in the other stream.
#include <optional>

#include "experiments.hpp"

namespace lab {
namespace {

constexpr Word kHops = 200;

enum class Way : std::uint8_t { one_stream, host, event, graph };
constexpr std::array kNames{"one_stream", "host", "event", "graph"};

void hops(Trial& trial, Way way, Micros kernel) {
  need_prompt_gpu(way == Way::host ? kHops : 1);
  const ScopedMode mode(Mode::spin);
  const Buffer count(Memory::device, sizeof(Word));
  const Event done(cudaEventDisableTiming);
  const std::array<Stream, 2> streams;
  fill_device(count.words(), 0);

  const auto queue_chain = [&] {
    for (Word hop = 0; hop < kHops; ++hop) {
      cudaStream_t here = streams.at(way == Way::one_stream ? 0 : hop % 2);
      cudaStream_t next = streams.at((hop + 1) % 2);
      increment_kernel(here, kernel, count.data(), count.data(), 1);
      if (way == Way::host) {
        CUDA_CHECK(cudaStreamSynchronize(here));
      } else if (way != Way::one_stream) {
        CUDA_CHECK(cudaEventRecord(done, here));
        CUDA_CHECK(cudaStreamWaitEvent(next, done));
      }
    }
  };
  std::optional<Graph> graph;
  if (way == Way::graph) {
    graph.emplace(streams[0], queue_chain);  // Capture turns each record and wait into an edge.
  }
  for (int round = 0; round < 2; ++round) {  // The first is a warm-up.
    const Instant begin = now();
    graph ? CUDA_CHECK(cudaGraphLaunch(*graph, streams[0])) : queue_chain();
    trial.set("issue_us", (now() - begin) / kHops);
    CUDA_CHECK(cudaStreamSynchronize(streams[0]));
    trial.set("gap_us", (now() - begin) / kHops - kernel);
  }
  require(device_holds(count.words(), 2 * kHops), "a kernel did not see the one before it");
}

}  // namespace

void add_cost(Lab& lab) {
  auto& cost = lab.experiment(
      "cost",
      "Kernels alternate between two streams, and each needs the one before. What does a step add "
      "to its kernel, and how long does the host take to issue it?",
      {"gap_us", "issue_us"});
  cost.as_grid();
  for (const Way way : {Way::one_stream, Way::host, Way::event, Way::graph}) {
    for (const Micros kernel : {0us, 20us}) {
      cost.add({{"way", kNames.at(static_cast<int>(way))}, {"kernel_us", kernel}},
               [=](Trial& trial) { hops(trial, way, kernel); });
    }
  }
}

}  // namespace lab
