// Graphs, by capture of one stream. Such a graph is a chain, and its launch is one piece of work.
#include <set>

#include "device.hpp"
#include "verdict.hpp"

using namespace gpuless;

// What a cudaGraph_t and a cudaGraphExec_t point to.
struct CUgraph_st {
  std::vector<Work> nodes;
};
struct CUgraphExec_st {
  std::vector<Work> nodes;
  Ops last_launch{};  // Launches of one executable never overlap, whatever their streams.
};

namespace {

auto& graphs() { return the<std::set<cudaGraph_t>>(); }
auto& executables() { return the<std::set<cudaGraphExec_t>>(); }

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return api([&] {
    Stream& stream = find_stream(handle);
    require(!is_legacy(stream), cudaErrorStreamCaptureUnsupported);
    require(!stream.capture, cudaErrorIllegalState);
    stream.capture = std::make_unique<Capture>(Capture{mode, this_thread()});
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return api([&] {
    require(graph != nullptr);
    *graph = nullptr;
    const std::unique_ptr<Capture> capture = std::move(find_stream(handle).capture);
    require(capture != nullptr, cudaErrorIllegalState);
    require(capture->mode == cudaStreamCaptureModeRelaxed || capture->thread == this_thread(),
            cudaErrorStreamCaptureWrongThread);
    require(!capture->spoilt, cudaErrorStreamCaptureInvalidated);
    *graph = *graphs().insert(new CUgraph_st{std::move(capture->nodes)}).first;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api([&] {
    require(status != nullptr);
    *status = cudaStreamCaptureStatusNone;
    if (const Capture* capture = find_stream(stream).capture.get()) {
      *status =
          capture->spoilt ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
    }
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  if (flags != 0) {
    harness::unsupported("cudaGraphInstantiate with flags");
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

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] {
    require(executables().count(executable) != 0);
    find_stream(stream);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] {
    require(executables().count(executable) != 0);
    if (find_stream(stream).capture) {
      harness::unsupported("cudaGraphLaunch during a capture");
    }
    const Work chain = [nodes = executable->nodes](cudaError_t fault) {
      for (const Work& node : nodes) {
        fault = node(fault);
      }
      return fault;
    };
    executable->last_launch = {enqueue(find_stream(stream), chain, executable->last_launch)};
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
    delete executable;
  });
}
