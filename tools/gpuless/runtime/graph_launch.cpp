#include "graph_launch.hpp"

#include "conditionals.hpp"
#include "escapes.hpp"
#include "events.hpp"

namespace gpuless {
namespace {

struct Placed {
  std::shared_ptr<Op> op;
  std::vector<std::size_t> reached;  // In each branch, how many jobs it is, or comes after.
};

struct Before {
  const Placed* placed;
  bool programmatic = false;
};

class Placement {
 public:
  Placement(const Task& launch, Stream& stream, Branches& branches)
      : launch_(launch), stream_(stream), branches_(branches) {}

  // Returns the marker for its end.
  // NOLINTNEXTLINE(misc-no-recursion): graphs nest.
  Placed place_graph(Graph& graph, const Placed& start) {
    std::map<cudaGraphNode_t, Placed> placed;
    std::map<cudaGraphNode_t, bool> is_followed;
    for (cudaGraphNode_t handle : graph.order) {
      const Node& node = graph.nodes.at(handle);
      std::vector<Before> before;
      for (const Edge& edge : node.after) {
        before.push_back({&placed.at(edge.from), edge.programmatic});
        is_followed[edge.from] = true;
      }
      if (before.empty()) {
        before = {{&start}};
      }
      Job job = node.job;
      job.work = node.enabled ? compared_with_escapes(graph, handle) : nullptr;
      placed[handle] = place_node(node, std::move(job), before);
    }
    graph.escapes.clear();  // One launch shows what each node uses.
    std::vector<Before> ends{{&start}};
    for (const auto& [handle, one] : placed) {
      if (!is_followed[handle]) {
        ends.push_back({&one});
      }
    }
    return place({{Role::other_work, "the graph's end", launch_.site}}, ends);
  }

  // Only now, so that a wait in this launch is for an earlier record.
  void record_events() const {
    for (const auto& [event, marker] : records_) {
      record(*event, marker);
    }
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion)
  Placed place_node(const Node& node, Job job, const std::vector<Before>& before) {
    if (node.type == cudaGraphNodeTypeWaitEvent) {
      return place(std::move(job), before, std::get<cudaEvent_t>(node.parameters)->marker);
    }
    if (conditional_of(node) != nullptr) {
      job.work = run_bodies(node);
    }
    Placed placed = place(std::move(job), before);
    if (node.type == cudaGraphNodeTypeEventRecord) {
      records_.emplace_back(std::get<cudaEvent_t>(node.parameters), placed.op);
    }
    return node.type == cudaGraphNodeTypeGraph ? place_graph(*node.bodies[0], placed) : placed;
  }

  // A job continues a branch only if it comes after all of that branch, so no order is added.
  Placed place(Job job, const std::vector<Before>& before, Ops after = {}) {
    std::vector<std::size_t> reached(lengths_.size());
    Ops overlapped;
    for (const auto& [earlier, programmatic] : before) {
      for (std::size_t i = 0; i < earlier->reached.size(); ++i) {
        reached[i] = std::max(reached[i], earlier->reached[i]);
      }
      after.push_back(earlier->op);
      if (programmatic) {
        overlapped.push_back(earlier->op);
      }
    }
    std::size_t branch = 0;
    while (branch < lengths_.size() && reached[branch] != lengths_[branch]) {
      ++branch;
    }
    lengths_.resize(std::max(lengths_.size(), branch + 1));
    reached.resize(lengths_.size());
    reached[branch] = ++lengths_[branch];
    job.of_graph = true;
    job.task.lane = launch_.lane;
    job.task.graph_launch = launch_.graph_launch;
    Stream& in = branch == 0 ? stream_ : branches_[branch - 1];
    return {enqueue(in, std::move(job), std::move(after), std::move(overlapped)), reached};
  }

  const Task& launch_;
  Stream& stream_;
  Branches& branches_;
  std::vector<std::size_t> lengths_;
  std::vector<std::pair<cudaEvent_t, std::shared_ptr<Op>>> records_;
};

}  // namespace

Branches::~Branches() {
  for (Stream* stream : streams_) {
    destroy(*stream);
  }
}

Stream& Branches::operator[](std::size_t index) {
  while (streams_.size() <= index) {
    streams_.push_back(&new_stream(cudaStreamNonBlocking, "graph branch"));
  }
  return *streams_[index];
}

std::shared_ptr<Op> queue_graph(Graph& graph, const Job& start, Stream& stream, Branches& branches,
                                Ops after) {
  Placement placement(start.task, stream, branches);
  const Placed end = placement.place_graph(graph, {enqueue(stream, start, std::move(after)), {}});
  placement.record_events();
  return end.op;
}

}  // namespace gpuless
