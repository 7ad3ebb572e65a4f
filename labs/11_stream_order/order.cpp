// What orders what? The first kernel is a gate, and cannot end. If the second runs all the same,
// nothing made it wait for the first.
#include <optional>

#include "experiments.hpp"

namespace lab {
namespace {

constexpr Micros kPatience = 40ms;  // A kernel that is free to run starts within microseconds.

struct Pair {
  Mapped<GateFlags> gate;
  Mapped<Stamp> stamp;
  Event event{cudaEventDisableTiming};
  Stream a{cudaStreamNonBlocking};
  Stream b{cudaStreamNonBlocking};
  Stream idle{cudaStreamNonBlocking};
  Stream blocking;

  void first(cudaStream_t stream) const { gate_kernel(stream, gate.get(), Gate::kLongest); }
  void second(cudaStream_t stream) const { spin_kernel(stream, 0us, stamp.get()); }
  void record(cudaStream_t stream) const { CUDA_CHECK(cudaEventRecord(event, stream)); }
  void wait(cudaStream_t stream) const { CUDA_CHECK(cudaStreamWaitEvent(stream, event)); }
  void link(cudaStream_t from, cudaStream_t to) const {
    record(from);
    wait(to);
  }
};

struct Link {
  const char* name;
  void (*queue)(const Pair&);
  bool is_captured = false;
};

// clang-format off: a line is a program, to be read from left to right.
constexpr std::array<Link, 16> kLinks{{
    {"nothing",             [](const Pair& p) { p.first(p.a); p.second(p.b); }},
    {"event",               [](const Pair& p) { p.first(p.a); p.record(p.a); p.wait(p.b); p.second(p.b); }},
    {"recorded_too_early",  [](const Pair& p) { p.record(p.a); p.first(p.a); p.wait(p.b); p.second(p.b); }},
    {"recorded_too_late",   [](const Pair& p) { p.first(p.a); p.wait(p.b); p.record(p.a); p.second(p.b); }},
    {"never_recorded",      [](const Pair& p) { p.first(p.a); p.wait(p.b); p.second(p.b); }},
    {"again_before_wait",   [](const Pair& p) { p.first(p.a); p.record(p.a); p.record(p.idle); p.wait(p.b); p.second(p.b); }},
    {"again_after_wait",    [](const Pair& p) { p.first(p.a); p.record(p.a); p.wait(p.b); p.record(p.idle); p.second(p.b); }},

    {"blocking_legacy",     [](const Pair& p) { p.first(p.blocking); p.second(cudaStreamLegacy); }},
    {"legacy_blocking",     [](const Pair& p) { p.first(cudaStreamLegacy); p.second(p.blocking); }},
    {"non_blocking_legacy", [](const Pair& p) { p.first(p.a); p.second(cudaStreamLegacy); }},
    {"blocking_per_thread", [](const Pair& p) { p.first(p.blocking); p.second(cudaStreamPerThread); }},
    {"legacy_per_thread",   [](const Pair& p) { p.first(cudaStreamLegacy); p.second(cudaStreamPerThread); }},

    // The capture begins in a. A link from a to b is a fork, and the link back is the join.
    {"fork_after",  [](const Pair& p) { p.first(p.a); p.link(p.a, p.b); p.second(p.b); p.link(p.b, p.a); }, true},
    {"fork_before", [](const Pair& p) { p.link(p.a, p.b); p.first(p.a); p.second(p.b); p.link(p.b, p.a); }, true},
    {"join_before", [](const Pair& p) { p.link(p.a, p.b); p.first(p.b); p.link(p.b, p.a); p.second(p.a); }, true},
    {"join_after",  [](const Pair& p) { p.link(p.a, p.b); p.first(p.b); p.second(p.a); p.link(p.b, p.a); }, true},
}};
// clang-format on

void second_waits(Trial& trial, const Link& link) {
  need_async_launches();
  const Pair pair;
  std::optional<Graph> graph;
  if (link.is_captured) {
    graph.emplace(pair.a, [&] { link.queue(pair); });
    CUDA_CHECK(cudaGraphLaunch(*graph, pair.a));
  } else {
    link.queue(pair);
  }
  CUDA_READY(cudaStreamQuery(pair.b));  // Sends batched launches on their way.
  spin_until("the gate to start", [&] { return pair.gate->holding != 0; });
  const Instant end = now() + kPatience;
  spin_until("the second kernel", [&] { return pair.stamp->ended() || now() > end; });
  trial.set("waited", !pair.stamp->ended());

  require(pair.gate->gave_up == 0, "the gate gave up before the host had looked");
  pair.gate->open = 1;
  CUDA_CHECK(cudaDeviceSynchronize());
  require(pair.stamp->ended(), "the second kernel never ran");
}

}  // namespace

void add_order(Lab& lab) {
  auto& order = lab.experiment(
      "order", "Does a second kernel wait for a first, which a gate keeps from ending?",
      {yes_no("waited")});
  order.once();
  for (const Link& link : kLinks) {
    order.add({{"link", link.name}}, [=](Trial& trial) { second_waits(trial, link); });
  }
}

}  // namespace lab
