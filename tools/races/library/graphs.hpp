// Graphs. The order among a graph's nodes is read when it is instantiated. At each launch the
// Sanitizer API names the nodes, and each gets its place on a lane of the stream.
#pragma once

#include "driver.hpp"

namespace synclab::races {

// Where a node was captured or added.
void after_captured(Call& call);
void after_add_node(Call& call);
void before_graph_destroy(Call& call);

void on_instantiated(const Sanitizer_GraphExecData& data);
void on_executable_destroyed(const Sanitizer_GraphExecData& data);

void before_graph_launch(Call& call);
void on_node(const Sanitizer_GraphNodeLaunchData& data);
// These follow their node's callback. They return false outside a graph's launch.
bool on_node_copy(const Sanitizer_MemcpyData& copy);
void on_node_event(CUevent event);
void after_graph_launch(Call& call);
void after_failed_graph_launch(Call& call);

}  // namespace synclab::races
