#include "capture.hpp"

#include <set>
#include <utility>

#include "call_log.hpp"
#include "errors.hpp"
#include "escapes.hpp"

using namespace gpuless;

namespace {

thread_local cudaStreamCaptureMode t_mode = cudaStreamCaptureModeGlobal;
unsigned long long g_captures = 0;

const char* fix_for(cudaError_t error) {
  switch (error) {
    case cudaErrorStreamCaptureImplicit:
      return "The default stream cannot be used while a blocking stream is captured. Give the call "
             "the captured stream, with the Async form of a copy or a memset.";
    case cudaErrorStreamCaptureIsolation:
    case cudaErrorStreamCaptureMerge:
      return "A captured stream can wait only for an event that was recorded in the same capture. "
             "Wait for other work before the capture begins, or before the graph's launch.";
    case cudaErrorStreamCaptureUnjoined:
      return "Join each stream that was forked: record an event in it, and make the first stream "
             "wait for that event.";
    case cudaErrorStreamCaptureWrongThread:
      return "End it on the thread that began it.";
    default:
      return "Captured work does not run, and a graph cannot wait, ask, allocate or free as the "
             "host does. Make this call before the capture begins, or after it has ended.";
  }
}

// Adds those that it does not hold yet.
void add_new(std::vector<cudaGraphNode_t>& frontier, const std::vector<cudaGraphNode_t>& nodes) {
  for (cudaGraphNode_t node : nodes) {
    if (std::find(frontier.begin(), frontier.end(), node) == frontier.end()) {
      frontier.push_back(node);
    }
  }
}

std::vector<cudaGraphNode_t> nodes_of(const Graph& graph, const cudaGraphNode_t* nodes,
                                      const cudaGraphEdgeData* data, std::size_t count) {
  std::vector<cudaGraphNode_t> checked;
  for (const Edge& edge : edges_from(graph, nodes, data, count)) {
    if (edge.programmatic) {
      unsupported("a programmatic edge that is given to a capture");
    }
    add_new(checked, {edge.from});
  }
  return checked;
}

bool is_joined(const Capture& capture, std::vector<cudaGraphNode_t> ends) {
  add_new(ends, capture.let_go);
  std::set<cudaGraphNode_t> reached;
  while (!ends.empty()) {
    const auto node = capture.graph->nodes.find(ends.back());
    ends.pop_back();
    if (node != capture.graph->nodes.end() && reached.insert(node->first).second) {
      for (const Edge& edge : node->second.after) {
        ends.push_back(edge.from);
      }
    }
  }
  return std::all_of(capture.captured.begin(), capture.captured.end(),
                     [&](cudaGraphNode_t node) { return reached.count(node) != 0; });
}

void begin_capture(Stream& stream, cudaStreamCaptureMode mode, const std::shared_ptr<Graph>& into,
                   std::vector<cudaGraphNode_t> frontier) {
  require(mode >= cudaStreamCaptureModeGlobal && mode <= cudaStreamCaptureModeRelaxed);
  if (is_legacy(stream)) {
    refuse(cudaErrorStreamCaptureUnsupported, "the default stream cannot be captured");
  }
  require(!stream.captured.capture, cudaErrorIllegalState);
  const auto graph = into ? into : new_graph();
  const Capture capture{mode, self().id, &stream, current_call().site, ++g_captures, graph, !into};
  stream.captured = {std::make_shared<Capture>(capture), std::move(frontier)};
}

cudaStreamCaptureStatus status_of(const Stream& stream) {
  for (const Stream& other : all_streams()) {
    const bool is_blocking = (other.flags & cudaStreamNonBlocking) == 0;
    require(!is_legacy(stream) || !is_blocking || !other.captured.capture,
            cudaErrorStreamCaptureImplicit);
  }
  const Capture* capture = stream.captured.capture.get();
  return capture == nullptr ? cudaStreamCaptureStatusNone
         : capture->broken  ? cudaStreamCaptureStatusInvalidated
                            : cudaStreamCaptureStatusActive;
}

void keep_in_capture(CapturePoint& point, Node node) {
  Capture& capture = *point.capture;
  require(!capture.broken, cudaErrorStreamCaptureInvalidated);
  std::vector<Edge> after =
      edges_from(*capture.graph, point.frontier.data(), nullptr, point.frontier.size());
  for (Edge& edge : after) {
    edge.programmatic = node.is_dependent_launch &&
                        capture.graph->nodes.at(edge.from).type == cudaGraphNodeTypeKernel;
  }
  capture.captured.push_back(add_node(*capture.graph, std::move(node), after));
  point.frontier = {capture.captured.back()};
}

}  // namespace

namespace gpuless {

std::shared_ptr<Op> submit(Stream& stream, Node node) {
  if (stream.captured.capture) {
    keep_in_capture(stream.captured, std::move(node));
    return nullptr;
  }
  for (const Stream& other : all_streams()) {
    const Capture* capture = other.captured.capture.get();
    if (capture != nullptr && capture->origin == &other && capture->thread == self().id) {
      note_escape(*capture, stream, node.job);
    }
  }
  const bool overlaps =
      node.is_dependent_launch && stream.last && stream.last->task.role == Role::kernel;
  return enqueue(stream, std::move(node.job), {}, overlaps ? Ops{stream.last} : Ops{});
}

void break_capture(Capture& capture, cudaError_t error) {
  if (!std::exchange(capture.broken, true)) {
    const std::string name = current_call().name;
    Problem problem =
        fault_of_call("broken_capture", "A call breaks a capture",
                      name + " fails with " + cudaGetErrorName(error), fix_for(error));
    problem.mentions.push_back({capture.site, "during the capture that begins here"});
    explain_error(problem);
  }
  refuse(error);
}

void forbid_capture(const Stream& stream) {
  if (stream.captured.capture) {
    break_capture(*stream.captured.capture, cudaErrorStreamCaptureUnsupported);
  }
}

void forbid_unsafe_call() {
  for (const Stream& stream : all_streams()) {
    if (const Capture* capture = stream.captured.capture.get()) {
      const bool own = capture->thread == self().id;
      const auto allows = [own](cudaStreamCaptureMode mode) {
        return own ? mode == cudaStreamCaptureModeRelaxed : mode != cudaStreamCaptureModeGlobal;
      };
      if (!allows(capture->mode) && !allows(t_mode)) {
        forbid_capture(stream);
      }
    }
  }
}

void follow_in_capture(Stream& stream, const CapturePoint& event) {
  auto& [capture, frontier] = stream.captured;
  const bool is_live = event.capture && !event.capture->ended;
  if (capture && capture != event.capture) {
    break_capture(*capture,
                  is_live ? cudaErrorStreamCaptureMerge : cudaErrorStreamCaptureIsolation);
  }
  require(is_live);
  if (is_legacy(stream)) {
    break_capture(*event.capture, cudaErrorStreamCaptureImplicit);
  }
  capture = event.capture;
  add_new(frontier, event.frontier);
}

}  // namespace gpuless

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api([&] { begin_capture(find_stream(stream), mode, nullptr, {}); });
}

#if CUDART_VERSION >= 12030
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData* data, std::size_t count,
                                          cudaStreamCaptureMode mode) {
  return api([&] {
    const auto into = find_graph(graph);
    begin_capture(find_stream(stream), mode, into, nodes_of(*into, after, data, count));
  });
}
#endif

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return api([&] {
    answer_if_asked(graph, nullptr);
    const auto [capture, frontier] = find_stream(handle).captured;
    require(capture != nullptr, cudaErrorIllegalState);
    require(capture->origin == &find_stream(handle), cudaErrorStreamCaptureUnmatched);
    require(graph != nullptr || !capture->made_its_graph);
    capture->ended = true;
    for (Stream& stream : all_streams()) {
      if (stream.captured.capture == capture) {
        stream.captured = {};
      }
    }
    if (capture->mode != cudaStreamCaptureModeRelaxed && capture->thread != self().id) {
      break_capture(*capture, cudaErrorStreamCaptureWrongThread);
    }
    require(!capture->broken, cudaErrorStreamCaptureInvalidated);
    if (!is_joined(*capture, frontier)) {
      break_capture(*capture, cudaErrorStreamCaptureUnjoined);
    }
    const auto made = std::move(capture->graph);
    answer_if_asked(graph, capture->made_its_graph ? hand_over(made) : made.get());
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api([&] {
    require(mode != nullptr && *mode >= cudaStreamCaptureModeGlobal &&
            *mode <= cudaStreamCaptureModeRelaxed);
    std::swap(*mode, t_mode);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api([&] {
    require(status != nullptr);
    *status = status_of(find_stream(stream));
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** after, const cudaGraphEdgeData** data,
                                     std::size_t* count) {
  return api([&] {
    require(status != nullptr);
    *status = status_of(find_stream(handle));
    if (*status == cudaStreamCaptureStatusActive) {
      const auto& [capture, frontier] = find_stream(handle).captured;
      thread_local std::vector<cudaGraphEdgeData> plain_edges;
      plain_edges.resize(frontier.size());
      answer_if_asked(id, capture->id);
      answer_if_asked(graph, capture->graph.get());
      answer_if_asked(after, frontier.data());
      answer_if_asked(data, plain_edges.data());
      answer_if_asked(count, frontier.size());
    }
  });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after,
                                                const cudaGraphEdgeData* data, std::size_t count,
                                                unsigned flags) {
  return api([&] {
    auto& [capture, frontier] = find_stream(stream).captured;
    require(flags <= cudaStreamSetCaptureDependencies);
    require(capture != nullptr, cudaErrorIllegalState);
    const auto nodes = nodes_of(*capture->graph, after, data, count);
    if (flags == cudaStreamSetCaptureDependencies) {
      add_new(capture->let_go, std::exchange(frontier, {}));
    }
    add_new(frontier, nodes);
  });
}

// In CUDA 12 these take no data for the edges.
#if CUDART_VERSION < 13000
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** after, std::size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, after, nullptr, count);
}
cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after,
                                                std::size_t count, unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(stream, after, nullptr, count, flags);
}
#endif
