// Graphs, by capture. A launch queues each branch in a stream of its own, so branches really
// overlap.
#include <set>

#include "call_log.hpp"

using namespace gpuless;

// What a cudaGraph_t and a cudaGraphExec_t point to.
struct CUgraph_st {
  std::vector<Node> nodes;
};
struct CUgraphExec_st {
  std::vector<Node> nodes;
  std::vector<Stream*> branches{};  // But for the first, which runs in the launch's own stream.
  Ops last_launch{};                // Launches of one executable never overlap.
};

namespace {

using Indices = std::vector<std::size_t>;

auto& graphs() { return the<std::set<cudaGraph_t>>(); }
auto& executables() { return the<std::set<cudaGraphExec_t>>(); }

bool all_lead_to(const Indices& frontier, const std::vector<Node>& nodes) {
  std::vector<bool> reached(nodes.size());
  for (const std::size_t node : frontier) {
    reached[node] = true;
  }
  for (std::size_t node = nodes.size(); node-- > 0;) {
    if (!reached[node]) {
      return false;
    }
    for (const std::size_t earlier : nodes[node].after) {
      reached[earlier] = true;
    }
  }
  return true;
}

// A node continues a branch only if it follows that branch's last node, so no order is added.
void launch(CUgraphExec_st& graph, Stream& stream) {
  const auto start = enqueue(stream, job_of_call(), graph.last_launch);
  Ops ops;
  Indices tails;
  for (const Node& node : graph.nodes) {
    const auto tail =
        std::find_first_of(tails.begin(), tails.end(), node.after.begin(), node.after.end());
    const std::size_t branch = tail - tails.begin();
    tails.resize(std::max(tails.size(), branch + 1));
    tails[branch] = ops.size();
    if (branch > graph.branches.size()) {
      graph.branches.push_back(&new_stream(cudaStreamNonBlocking, "graph branch"));
    }
    Job job = static_cast<const Job&>(node);
    job.of_graph = true;
    job.task.lane = stream.actor.id;
    job.task.graph_launch = current_call().site;
    Ops after = node.after.empty() ? Ops{start} : Ops{};
    for (const std::size_t earlier : node.after) {
      after.push_back(ops[earlier]);
    }
    ops.push_back(enqueue(branch == 0 ? stream : *graph.branches[branch - 1], job, after));
  }
  Ops ends;
  for (const std::size_t tail : tails) {
    ends.push_back(ops[tail]);
  }
  Job join = job_of_call();
  join.of_graph = true;
  join.task.name = "the graph's end";
  join.task.lane = stream.actor.id;
  graph.last_launch = {enqueue(stream, join, ends)};
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return api([&] {
    Stream& stream = find_stream(handle);
    require(!is_legacy(stream), cudaErrorStreamCaptureUnsupported);
    require(!stream.captured.capture, cudaErrorIllegalState);
    stream.captured = {std::make_shared<Capture>(Capture{mode, this_thread(), &stream})};
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return api([&] {
    require(graph != nullptr);
    *graph = nullptr;
    const auto [capture, frontier] = find_stream(handle).captured;
    require(capture != nullptr, cudaErrorIllegalState);
    require(capture->origin == &find_stream(handle), cudaErrorStreamCaptureUnmatched);
    capture->ended = true;
    for (Stream* stream : all_streams()) {
      if (stream->captured.capture == capture) {
        stream->captured = {};
      }
    }
    require(capture->mode == cudaStreamCaptureModeRelaxed || capture->thread == this_thread(),
            cudaErrorStreamCaptureWrongThread);
    require(!capture->spoilt, cudaErrorStreamCaptureInvalidated);
    require(all_lead_to(frontier, capture->nodes), cudaErrorStreamCaptureUnjoined);
    *graph = *graphs().insert(new CUgraph_st{std::move(capture->nodes)}).first;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api([&] {
    require(status != nullptr);
    *status = cudaStreamCaptureStatusNone;
    if (const Capture* capture = find_stream(stream).captured.capture.get()) {
      *status =
          capture->spoilt ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
    }
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  if (nodes != nullptr) {
    unsupported("cudaGraphGetNodes, except to count them");
  }
  return api([&] {
    require(count != nullptr && graphs().count(graph) != 0);
    *count = graph->nodes.size();
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api([&] {
    require(clone != nullptr && graphs().count(graph) != 0);
    *clone = *graphs().insert(new CUgraph_st(*graph)).first;
  });
}

// The flags change only speed, and when a graph's own memory is freed.
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0) {
    unsupported("a graph that is launched by a kernel");
  }
  return api([&] {
    require(executable != nullptr && graphs().count(graph) != 0);
    *executable = *executables().insert(new CUgraphExec_st{graph->nodes}).first;
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* result) {
  return api([&] {
    require(result != nullptr && executables().count(executable) != 0 &&
            graphs().count(graph) != 0);
    const bool alike =
        std::equal(graph->nodes.begin(), graph->nodes.end(), executable->nodes.begin(),
                   executable->nodes.end(), [](const Node& one, const Node& other) {
                     return one.after == other.after && one.task.role == other.task.role;
                   });
    *result = {};
    result->result = alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged;
    require(alike, cudaErrorGraphExecUpdateFailure);
    executable->nodes = graph->nodes;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] {
    require(executables().count(executable) != 0);
    find_stream(stream);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] {
    require(executables().count(executable) != 0);
    if (find_stream(stream).captured.capture) {
      unsupported("cudaGraphLaunch during a capture");
    }
    launch(*executable, find_stream(stream));
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&] {
    require(graphs().erase(graph) != 0);
    delete graph;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&] {
    require(executables().erase(executable) != 0);
    for (Stream* branch : executable->branches) {
      destroy(*branch);
    }
    delete executable;
  });
}
