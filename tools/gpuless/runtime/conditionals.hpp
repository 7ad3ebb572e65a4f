// Conditional nodes: IF, WHILE and SWITCH, whose condition a kernel sets.
#pragma once

#include "graphs.hpp"

namespace gpuless {

#if CUDART_VERSION >= 12030
// It also gives the caller the node's bodies.
Node conditional_node(cudaConditionalNodeParams& parameters);
#endif

// Null for any other type of node.
const Conditional* conditional_of(const Node& node);

// Refuses a conditional node whose bodies hold a type of node that CUDA forbids there.
void check_bodies(const Node& node);

// What a launch does first: it gives conditions their default values. Empty if there are none.
Work default_conditions(const Graph& graph);

// The work of a conditional node, with its bodies as they are now.
Work run_bodies(const Node& node);

}  // namespace gpuless
