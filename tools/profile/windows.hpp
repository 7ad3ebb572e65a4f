// Traces the GPU in short windows, from a thread of its own. Tracing slows every launch, so the
// windows take a small share of the time in which the program uses the GPU.
#pragma once

#include "shared_counters.hpp"

namespace synclab::profiler {

// Odd while CUPTI traces, or does anything else for a window. It counts each change.
inline Cell tracing_changes;
// The number of the window that is open, from 1. Otherwise 0.
inline Cell open_window;

// A graph that is traced node by node is taken to have this many.
inline constexpr Int kCallsInGraph = 600;
// Whether the open window still had room.
bool take_room_in_window(Int calls);

// No window opens before `from`. `stop` is called when synclab ends the measuring.
void start_windows(Int from, void (*stop)());
// Windows may open from now on, and one does.
void open_window_now();
// Collects what was traced. No window opens afterwards.
void end_windows();

}  // namespace synclab::profiler
