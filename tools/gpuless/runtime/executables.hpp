// Executable graphs: frozen copies of a graph, which can be launched.
#pragma once

#include "graphs.hpp"

namespace gpuless {

// A copy of the graph and those within it, each with its `order`. It refuses a cycle.
std::shared_ptr<Graph> frozen(const Graph& graph);

// Later launches do the work of `by` in place of that node's.
void update_node(cudaGraphExec_t executable, cudaGraphNode_t node, Node by);

}  // namespace gpuless
