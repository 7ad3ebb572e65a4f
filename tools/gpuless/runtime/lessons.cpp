#include "lessons.hpp"

#include <cstring>

namespace gpuless {
namespace {

struct Explained {
  const char* kind;
  const char* title;  // Words that the title must hold.
  Passage passage;
};

// The first row that fits counts. tests/try/test_lessons.py compares this with the pages.
constexpr Explained kExplained[] = {
    {"race", "event's time", {"03_event_timing", "Timers that time nothing"}},
    {"race", "dependent launch", {"05_launch_overhead", "Dependent launches"}},
    {"race", "graph", {"05_launch_overhead", "Order within a graph"}},
    {"race", "batch", {"01_memcpy", "When a copy is over"}},
    {"race", "", {"06_hidden_syncs", "Missing waits"}},
    {"unpromised_wait", "the copy", {"01_memcpy", "When a copy is over"}},
    {"unpromised_wait", "", {"06_hidden_syncs", "Missing waits"}},
    {"use_after_free", "", {"06_hidden_syncs", "Memory that is freed too soon"}},
    {"hang", "", {"06_hidden_syncs", "Waits that never end"}},
    {"lost_output", "", {"06_hidden_syncs", "What a kernel prints"}},
    {"unchecked_error", "", {"05_launch_overhead", "Errors"}},
    {"refused_call", "", {"05_launch_overhead", "Errors"}},
    {"broken_capture", "", {"05_launch_overhead", "What breaks a capture"}},
    {"escaped_capture", "", {"05_launch_overhead", "What a graph remembers"}},
    {"stale_address", "", {"05_launch_overhead", "What a graph remembers"}},
    {"wrong_timer", "", {"03_event_timing", "Timers that time nothing"}},
    {"dead_frame", "", {"08_wait_for_any", "Work outlives its caller"}},
    {"call_in_host_function", "", {"08_wait_for_any", "No CUDA in a host function"}},
    {"host_reads_device", "", {"01_memcpy", "Kinds of memory"}},
    {"wrong_free", "", {"01_memcpy", "Kinds of memory"}},
    {"wrong_direction", "", {"01_memcpy", "Kinds of memory"}},
    {"out_of_bounds", "A kernel", {"kernels", "Overruns"}},
    {"out_of_bounds", "", {"01_memcpy", "Kinds of memory"}},
    {"crash", "A kernel", {"kernels", "Overruns"}},
    {"misaligned", "", {"kernels", "Overruns"}},
    {"symbol_as_pointer", "", {"kernels", "Overruns"}},
    {"missing_barrier", "", {"kernels", "Barriers"}},
    {"missing_syncwarp", "", {"kernels", "Warps"}},
    {"unpromised_lockstep", "", {"kernels", "Warps"}},
    {"missing_atomic", "", {"kernels", "Atomics"}},
    {"missing_fence", "", {"kernels", "Fences and scope"}},
    {"block_order", "", {"kernels", "Blocks have no order"}},
    {"divergent_barrier", "", {"kernels", "Divergent barriers"}},
    {"unset_read", "", {"kernels", "Unset memory"}},
};

}  // namespace

Passage passage_for(const Problem& problem) {
  for (const Explained& row : kExplained) {
    if (std::strcmp(row.kind, problem.kind) == 0 &&
        problem.title.find(row.title) != std::string::npos) {
      return row.passage;
    }
  }
  return {};
}

}  // namespace gpuless
