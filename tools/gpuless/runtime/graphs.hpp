// Graphs: nodes, and the edges between them.
#pragma once

#include "nodes.hpp"

// What a cudaGraph_t points to. A cudaGraphNode_t is a number, and later nodes have higher ones. An
// executable's copy of a graph keeps the numbers.
struct CUgraph_st {
  std::map<cudaGraphNode_t, gpuless::Node> nodes;
  std::vector<std::shared_ptr<gpuless::Escape>> escapes;
  std::vector<cudaGraphNode_t> order;  // In an executable's copy: each after those that it follows.
  std::weak_ptr<const void> instance;  // Lives as long as its latest executable.
};

#if CUDART_VERSION < 12030
struct cudaGraphEdgeData {
  unsigned char from_port, to_port, type, reserved[5];
};
#endif

namespace gpuless {

// The user may name a graph for as long as something owns it.
std::shared_ptr<Graph> new_graph();
std::shared_ptr<Graph> find_graph(cudaGraph_t handle);

// Makes the user its owner, until cudaGraphDestroy.
cudaGraph_t hand_over(const std::shared_ptr<Graph>& graph);

std::shared_ptr<Graph> clone_of(const Graph& graph);

// The node, in this graph or in one within it. Null if there is none.
Node* node_in(Graph& graph, cudaGraphNode_t handle);
Node& find_node(cudaGraphNode_t handle);

// The number that the next node will get.
cudaGraphNode_t next_node();

std::vector<Edge> edges_from(const Graph& graph, const cudaGraphNode_t* nodes,
                             const cudaGraphEdgeData* data, std::size_t count);
cudaGraphNode_t add_node(Graph& graph, Node node, const std::vector<Edge>& after);

// Gives a node the work of another of its type, and leaves it in its place.
void replace_work(Node& node, Node by);

// Visits each node, and those of the graphs within it.
void each_node(const Graph& graph, const std::function<void(const Node&)>& visit);

// A graph that allocates, frees or branches cannot be cloned, or have two executables at once.
bool is_single_use(const Graph& graph);

}  // namespace gpuless
