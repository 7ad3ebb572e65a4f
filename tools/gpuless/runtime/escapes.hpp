// Work that a thread queues outside its own capture runs once, and the graph lacks it. CUDA says
// nothing. That is a mistake if the work shares memory with the graph's nodes, so its accesses are
// kept, and compared with theirs in the graph's first launch.
#pragma once

#include "capture.hpp"

namespace gpuless {

// The job is about to be queued in `stream`, during the capture.
void note_escape(const Capture& capture, const Stream& stream, Job& job);

// The work of one of the graph's nodes, which also reports what it shares with escaped work.
Work compared_with_escapes(const Graph& graph, cudaGraphNode_t handle);

}  // namespace gpuless
