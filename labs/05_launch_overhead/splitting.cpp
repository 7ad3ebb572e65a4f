// The same work in few launches or in many: with a sync after each, queued, and as a graph.
#include <memory>

#include "experiments.hpp"

namespace lab {
namespace {

constexpr Micros kWork = 10ms;

enum class Way : std::uint8_t { sync_each, queued, graph };
constexpr std::array<std::pair<Way, const char*>, 3> kWays{
    {{Way::sync_each, "sync_each"}, {Way::queued, "queued"}, {Way::graph, "graph"}}};

// How long until the host has issued `launches` kernels that share `work`, and until they are done?
void split(Trial& trial, Way way, long launches, Micros work) {
  need_prompt_gpu(way == Way::sync_each ? launches : 1);
  const Stream stream;
  const auto launch_all = [&] {
    for (long i = 0; i < launches; ++i) {
      work > 0us ? spin_kernel(stream, work / launches) : empty_kernel(stream);
      if (way == Way::sync_each) {
        CUDA_CHECK(cudaStreamSynchronize(stream));
      }
    }
  };
  std::unique_ptr<Graph> graph;
  if (way == Way::graph) {
    trial.set("build_us", time_of([&] {
                graph = std::make_unique<Graph>(stream, launch_all);
                CUDA_CHECK(cudaGraphUpload(*graph, stream));  // Or the first replay pays for it.
                CUDA_CHECK(cudaStreamSynchronize(stream));
              }));
    CUDA_CHECK(cudaGraphLaunch(*graph, stream));  // A warm-up.
  }
  empty_kernel(stream);
  CUDA_CHECK(cudaStreamSynchronize(stream));

  const Instant begin = now();
  if (graph) {
    CUDA_CHECK(cudaGraphLaunch(*graph, stream));
  } else {
    launch_all();
  }
  const Micros issue = now() - begin;
  CUDA_CHECK(cudaStreamSynchronize(stream));
  const Micros total = now() - begin;

  require(total > 0.95 * work, "the kernels took less time than their work");
  trial.set("issue_us", issue);
  trial.set("total_us", total);
  trial.set("work_us", work);
  trial.set("per_launch_us", (total - work) / launches);
}

// Where does the time go, when ten kernels of 5 us are launched?
void draw(Trial& trial, Way way) {
  constexpr int kLaunches = 10;
  Timeline timeline(kLaunches, 0);
  const Stream stream;
  const auto sync = [&] { CUDA_CHECK(cudaStreamSynchronize(stream)); };

  if (way == Way::graph) {
    const Graph graph(stream, [&] {
      for (int i = 0; i < kLaunches; ++i) {
        spin_kernel(stream, 5us, timeline.kernel("stream", 0));
      }
    });
    CUDA_CHECK(cudaGraphLaunch(graph, stream));  // The replay below overwrites these stamps.
    sync();
    timeline.call("cudaGraphLaunch", 0, [&] { CUDA_CHECK(cudaGraphLaunch(graph, stream)); });
    timeline.wait("cudaStreamSynchronize", 0, sync);
  } else {
    spin_kernel(stream, 5us);
    sync();
    for (int job = 0; job < kLaunches; ++job) {
      timeline.call("launch", job,
                    [&] { spin_kernel(stream, 5us, timeline.kernel("stream", job)); });
      if (way == Way::sync_each || job == kLaunches - 1) {
        timeline.wait("cudaStreamSynchronize", job, sync);
      }
    }
  }
  timeline.finish(trial);
}

}  // namespace

void add_splitting(Lab& lab) {
  auto& splits = lab.experiment(
      "split",
      "10 ms of work, from one kernel to many. When has the host issued it, and when is it done?",
      {"total_us", "issue_us", "build_us"});
  auto& empties = lab.experiment("empty", "What does each of 1,000 empty kernels cost?",
                                 {"per_launch_us", "build_us"});
  auto& timelines = lab.experiment("timeline", "Ten kernels of 5 us, recorded for a timeline.",
                                   {"clock_error_us"});
  splits.as_grid().also_records({"work_us", "per_launch_us"});
  empties.also_records({"total_us", "issue_us", "work_us"});
  for (const auto& [way, way_name] : kWays) {
    for (const long launches : {1, 10, 100, 300, 1000, 3000, 10000}) {
      if (launches < 10000 || !lab.quick()) {
        splits.add({{"way", way_name}, {"launches", launches}},
                   [way = way, launches](Trial& trial) { split(trial, way, launches, kWork); });
      }
    }
    empties.add({{"way", way_name}}, [way = way](Trial& trial) { split(trial, way, 1000, 0us); });
    timelines.add({{"way", way_name}}, [way = way](Trial& trial) { draw(trial, way); });
  }
}

}  // namespace lab
