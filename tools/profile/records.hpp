// CUPTI's records of the GPU's work: which kinds are traced, and their way into the shared
// counters.
#pragma once

#include "cupti.hpp"
#include "shared_counters.hpp"

namespace synclab::profiler {

inline Cell buffers_asked_for;

// Before the program's first call.
cupti::Result start_records();

cupti::Result start_tracing();
void stop_tracing();

// One that CUPTI has yet to give back.
bool has_buffer_out();

// Before each launch of a graph. Says whether it gets one record, and not one for each node.
bool note_graph_launch(std::uint32_t correlation, bool is_in_window);

}  // namespace synclab::profiler
