// Graphs that are built node by node, on either runtime. kernel_contract.cu has kernel nodes.
#include "contract_fixture.hpp"

namespace harness {
namespace {

// CUDA 13 added an argument to the calls on edges.
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

using Node = cudaGraphNode_t;

class GraphContract : public Contract {
 protected:
  void SetUp() override {
    Contract::SetUp();
    if (!IsSkipped()) {
      OK(cudaGraphCreate(&graph, 0));
    }
  }

  [[nodiscard]] cudaMemsetParams fill_with(Word value) const {
    return {device, 0, value, sizeof(Word), kWords, 1};
  }
  Node add_fill(cudaGraph_t to, Word value) const {
    Node node = nullptr;
    const cudaMemsetParams fill = fill_with(value);
    OK(cudaGraphAddMemsetNode(&node, to, nullptr, 0, &fill));
    return node;
  }
  Node add_download(cudaGraph_t to, const std::vector<Node>& after) const {
    Node node = nullptr;
    OK(cudaGraphAddMemcpyNode1D(&node, to, after.data(), after.size(), pinned, device, kBytes,
                                cudaMemcpyDeviceToHost));
    return node;
  }
  static cudaGraphExec_t instance_of(cudaGraph_t source) {
    cudaGraphExec_t executable = nullptr;
    OK(cudaGraphInstantiate(&executable, source, 0));
    return executable;
  }
  // Returns the last word that it downloads.
  Word run(cudaGraphExec_t executable) const {
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
    return pinned[kWords - 1];
  }

  cudaGraph_t graph = nullptr;
};

TEST_F(GraphContract, NodesRunInTheOrderOfTheirEdgesAndNotOfTheirMaking) {
  const cudaHostNodeParams twice{[](void* word) { *static_cast<Word*>(word) *= 2; },
                                 pinned + kWords - 1};
  Node host = nullptr;
  Node empty = nullptr;
  OK(cudaGraphAddHostNode(&host, graph, nullptr, 0, &twice));
  Node download = add_download(graph, {});
  Node fill = add_fill(graph, 0x01020304);
  OK(cudaGraphAddEmptyNode(&empty, graph, &fill, 1));
  const std::array<Node, 2> from{empty, download};
  const std::array<Node, 2> to{download, host};
  OK(cudaGraphAddDependencies(graph, from.data(), to.data(), NO_EDGE_DATA 2));
  HOLDS(run(instance_of(graph)) == 0x02040608);
}

TEST_F(GraphContract, AGraphTellsItsNodesAndEdges) {
  Node fill = add_fill(graph, 7);
  Node download = add_download(graph, {fill});
  std::array<Node, 3> nodes{fill, fill, fill};
  std::array<Node, 3> others{};
  std::size_t count = nodes.size();
  OK(cudaGraphGetNodes(graph, nodes.data(), &count));
  HOLDS(count == 2);
  HOLDS(nodes[2] == nullptr);
  OK(cudaGraphGetRootNodes(graph, nodes.data(), &count));
  HOLDS(count == 1 && nodes[0] == fill);
  OK(cudaGraphGetEdges(graph, nodes.data(), others.data(), NO_EDGE_DATA & count));
  HOLDS(count == 1 && nodes[0] == fill && others[0] == download);
  OK(cudaGraphNodeGetDependentNodes(fill, nodes.data(), NO_EDGE_DATA & count));
  HOLDS(count == 1 && nodes[0] == download);
  cudaGraphNodeType type{};
  OK(cudaGraphNodeGetType(download, &type));
  HOLDS(type == cudaGraphNodeTypeMemcpy);
  cudaMemsetParams parameters{};
  OK(cudaGraphMemsetNodeGetParams(fill, &parameters));
  HOLDS(parameters.value == 7 && parameters.dst == device);
  HOLDS(cudaGraphAddDependencies(graph, &fill, &download, NO_EDGE_DATA 1) != cudaSuccess);
  OK(cudaGraphRemoveDependencies(graph, &fill, &download, NO_EDGE_DATA 1));
  HOLDS(cudaGraphRemoveDependencies(graph, &fill, &download, NO_EDGE_DATA 1) != cudaSuccess);
  OK(cudaGraphAddDependencies(graph, &fill, &download, NO_EDGE_DATA 1));
  OK(cudaGraphDestroyNode(fill));
  OK(cudaGraphNodeGetDependencies(download, nullptr, NO_EDGE_DATA & count));
  HOLDS(count == 0);
}

TEST_F(GraphContract, AnExecutableACloneAndAChildAreCopies) {
  Node fill = add_fill(graph, 1);
  add_download(graph, {fill});
  cudaGraphExec_t executable = instance_of(graph);
  cudaGraph_t clone = nullptr;
  cudaGraph_t parent = nullptr;
  Node child = nullptr;
  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphCreate(&parent, 0));
  OK(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, graph));
  Node cloned_fill = nullptr;
  OK(cudaGraphNodeFindInClone(&cloned_fill, fill, clone));
  const cudaMemsetParams two = fill_with(2);
  const cudaMemsetParams three = fill_with(3);
  OK(cudaGraphMemsetNodeSetParams(fill, &two));
  OK(cudaGraphMemsetNodeSetParams(cloned_fill, &three));
  HOLDS(run(executable) == 1);
  HOLDS(run(instance_of(graph)) == 2);
  HOLDS(run(instance_of(clone)) == 3);
  HOLDS(run(instance_of(parent)) == 1);
}

TEST_F(GraphContract, AnExecutableTakesNewParametersAndNoNewShape) {
  Node fill = add_fill(graph, 1);
  add_download(graph, {fill});
  cudaGraphExec_t executable = instance_of(graph);
  const cudaMemsetParams two = fill_with(2);
  OK(cudaGraphExecMemsetNodeSetParams(executable, fill, &two));
  HOLDS(run(executable) == 2);
  cudaGraph_t other = nullptr;
  OK(cudaGraphCreate(&other, 0));
  add_download(other, {add_fill(other, 3)});
  cudaGraphExecUpdateResultInfo info{};
  OK(cudaGraphExecUpdate(executable, other, &info));
  HOLDS(run(executable) == 3);
  OK(cudaMemsetAsync(device, 0, kBytes, stream));
  OK(cudaGraphNodeSetEnabled(executable, fill, 0));
  HOLDS(run(executable) == 0);
  add_fill(other, 4);
  GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, other, &info));
  HOLDS(info.result == cudaGraphExecUpdateErrorTopologyChanged);
}

TEST_F(GraphContract, EventNodesOrderAGraphWithOtherStreams) {
  Node wait = nullptr;
  Node record = nullptr;
  OK(cudaGraphAddEventWaitNode(&wait, graph, nullptr, 0, start));
  Node download = add_download(graph, {wait});
  OK(cudaGraphAddEventRecordNode(&record, graph, &download, 1, stop));
  cudaGraphExec_t executable = instance_of(graph);
  HOLDS(waits_for(blocking, [&] {
    fill_kernel(blocking, device, kWords, 9);
    OK(cudaEventRecord(start, blocking));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaEventSynchronize(stop));
    HOLDS(counts_from(pinned, 9));
    return cudaSuccess;
  }));
}

}  // namespace
}  // namespace harness
