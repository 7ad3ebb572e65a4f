// Streams share a few hardware queues. Do independent streams then hold each other up?
#include <algorithm>
#include <deque>
#include <map>

#include "common/child.hpp"
#include "experiments.hpp"

namespace lab {
namespace {

constexpr std::array kStreams{2, 4, 8, 16, 32, 64};

// Each stream gets a gate and a kernel behind it. That kernel cannot start, and neither can
// whatever stands behind it in its hardware queue.
double under_way(const std::deque<Stream>& streams) {
  const Mapped<GateFlags> memory(streams.size());
  const std::span gates(memory.get(), streams.size());
  for (std::size_t i = 0; i < streams.size(); ++i) {
    gate_kernel(streams[i], &gates[i], Gate::kLongest);
    empty_kernel(streams[i]);
  }
  const auto started = [&] {
    return std::count_if(gates.begin(), gates.end(), [](auto& gate) { return gate.holding != 0; });
  };
  const Instant end = now() + 20ms;
  spin_until("the gates to start", [&] { return started() == std::ssize(gates) || now() > end; });
  const auto count = static_cast<double>(started());
  for (GateFlags& gate : gates) {
    gate.open = 1;
  }
  CUDA_CHECK(cudaDeviceSynchronize());
  return count;
}

Micros two_kernels_each(const std::deque<Stream>& streams) {
  return time_of([&] {
    for (const Stream& stream : streams) {
      spin_kernel(stream, 1ms);
      spin_kernel(stream, 1ms);
    }
    CUDA_CHECK(cudaDeviceSynchronize());
  });
}

// The driver reads the variable when it starts, so each value takes a process of its own.
void record_queues(Trial& trial, int queues, std::size_t index) {
  need_async_launches();
  static std::map<int, std::vector<double>> answers;
  if (!answers.contains(queues)) {
    answers[queues] = ask_child({}, "CUDA_DEVICE_MAX_CONNECTIONS=" + std::to_string(queues));
  }
  trial.set("under_way", answers[queues].at(2 * index));
  trial.set("total_us", answers[queues].at(2 * index + 1));
}

}  // namespace

std::vector<double> queues_in_child(const std::vector<int>& /*arguments*/) {
  load_kernels();
  std::vector<double> answer;
  std::deque<Stream> streams;
  for (const int count : kStreams) {
    while (std::ssize(streams) < count) {
      streams.emplace_back(cudaStreamNonBlocking);
    }
    answer.push_back(under_way(streams));
    std::vector<Micros> times(3);
    std::generate(times.begin(), times.end(), [&] { return two_kernels_each(streams); });
    answer.push_back(median(times).count());
  }
  return answer;
}

void add_queues(Lab& lab) {
  auto& experiment = lab.experiment(
      "queues",
      "Each stream gets two kernels in a row. With CUDA_DEVICE_MAX_CONNECTIONS hardware queues, "
      "how many streams get under way, and how long do kernels of 1 ms take?",
      {"under_way", "total_us"});
  experiment.as_grid().once();
  for (const int queues : {1, 8, 32}) {
    for (std::size_t i = 0; i < kStreams.size() && (queues == 8 || !lab.quick()); ++i) {
      experiment.add({{"queues", queues}, {"streams", kStreams.at(i)}},
                     [=](Trial& trial) { record_queues(trial, queues, i); });
    }
  }
}

}  // namespace lab
