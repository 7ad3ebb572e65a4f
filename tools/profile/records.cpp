#include "records.hpp"

#include <cstdlib>

#include "sites.hpp"

namespace synclab::profiler {
namespace {

using cupti::api;

constexpr std::array kSwitched{cupti::kKernel, cupti::kCopy, cupti::kMemset};
constexpr std::array kKept{cupti::kKernel, cupti::kCopy, cupti::kMemset, cupti::kGraph};

// A buffer comes back once all of its work has run. Graphs go on writing to it after their window
// has closed, so theirs is small, and soon full.
constexpr Int kKiB = 1024, kMiB = 1024 * kKiB;
constexpr Int kBufferBytes = kMiB, kBytesForGraphs = 16 * kKiB, kMaxBytes = 16 * kMiB;
// Threads may come here in another order than CUPTI numbered their calls in.
constexpr std::int32_t kOutOfOrder = 100;

std::atomic<bool> traces_whole_graphs, has_whole_graphs;
std::atomic<std::uint32_t> last_graph_in_window;
Cell buffer_bytes_out;
Cell graphs_since_request;

// Graphs get buffers between the windows too, since CUPTI 13.0 leaks each record that has none.
void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most) {
  ++buffers_asked_for;
  graphs_since_request = 0;
  const Int bytes = has_whole_graphs ? kBytesForGraphs : kBufferBytes;
  *buffer = buffer_bytes_out < kMaxBytes ? static_cast<std::uint8_t*>(std::malloc(bytes)) : nullptr;
  *size = *buffer != nullptr ? bytes : 0;
  *most = 0;
  buffer_bytes_out += static_cast<Int>(*size);
}

void keep(const void* record, const cupti::Activity& activity, Int clock_offset) {
  if (field<Int>(record, activity.start) == 0 || field<Int>(record, activity.end) == 0) {
    return;  // It had not run yet.
  }
  const bool is_copy = activity.kind == cupti::kCopy.kind;
  const bool is_graph = activity.kind == cupti::kGraph.kind;
  const auto correlation = field<std::uint32_t>(record, activity.correlation);
  if (is_graph && static_cast<std::int32_t>(correlation - last_graph_in_window) > kOutOfOrder) {
    return;
  }
  const char* name = is_copy ? "[copy]" : is_graph ? "[graph]" : "[memset]";
  if (activity.kind == cupti::kKernel.kind) {
    name = field<const char*>(record, cupti::kKernelName);
  }
  const Int number = number_of(name != nullptr ? name : "[kernel]");
  append(shared_counters->work, process().work, [&](TracedWork& row) {
    row.name = number;
    row.device = field<std::uint32_t>(record, activity.device);
    row.stream = field<std::uint32_t>(record, activity.stream);
    row.begin = field<Int>(record, activity.start) + clock_offset;
    row.end = field<Int>(record, activity.end) + clock_offset;
    row.correlation = correlation;
    row.pageable =
        is_copy && (field<std::uint8_t>(record, cupti::kCopySource) == cupti::kPageable ||
                    field<std::uint8_t>(record, cupti::kCopyTarget) == cupti::kPageable);
  });
}

// From CUPTI's clock to ours, by the quickest of a few readings.
Int clock_offset() {
  Int offset = 0;
  Int quickest = kSecond;
  for (int attempt = 0; attempt < 5; ++attempt) {
    std::uint64_t theirs = 0;
    const Int before = now();
    api.GetTimestamp(&theirs);
    if (const Int taken = now() - before; taken < quickest) {
      quickest = taken;
      offset = before + taken / 2 - static_cast<Int>(theirs);
    }
  }
  return offset;
}

void take_buffer(void* /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                 std::size_t size, std::size_t used) {
  const Int offset = clock_offset();
  void* record = nullptr;
  while (shared_counters != nullptr &&
         api.ActivityGetNextRecord(buffer, used, &record) == cupti::kSuccess) {
    for (const cupti::Activity& activity : kKept) {
      if (field<unsigned>(record, 0) == activity.kind) {
        keep(record, activity, offset);
      }
    }
  }
  buffer_bytes_out -= buffer != nullptr ? static_cast<Int>(size) : 0;
  std::free(buffer);
}

}  // namespace

// CUPTI slows a graph's launch even with nothing enabled, and by half as much if it traces graphs
// whole. That stays on throughout: CUPTI 13.0 crashes the launch of a graph that was made while it
// was off. CUPTI 12 is left to trace the nodes, as its release notes tell of more such crashes.
cupti::Result start_records() {
  const cupti::Result result = api.ActivityRegisterCallbacks(give_buffer, take_buffer);
  std::uint32_t version = 0;
  api.GetVersion(&version);
  traces_whole_graphs = result == cupti::kSuccess && version >= cupti::kVersion13 &&
                        api.ActivityEnable(cupti::kGraph.kind) == cupti::kSuccess;
  return result;
}

cupti::Result start_tracing() {
  cupti::Result of_kernels = cupti::kSuccess;
  for (const cupti::Activity& activity : kSwitched) {
    const cupti::Result result = api.ActivityEnable(activity.kind);
    of_kernels = activity.kind == cupti::kKernel.kind ? result : of_kernels;
  }
  return of_kernels;
}

void stop_tracing() {
  for (const cupti::Activity& activity : kSwitched) {
    api.ActivityDisable(activity.kind);
  }
}

// More graphs than the buffers have room for show that those went to another profiler.
bool has_buffer_out() { return buffer_bytes_out > graphs_since_request * cupti::kGraphBytes; }

bool note_graph_launch(std::uint32_t correlation, bool is_in_window) {
  if (!traces_whole_graphs) {
    return false;
  }
  has_whole_graphs = true;
  ++graphs_since_request;
  if (is_in_window) {
    last_graph_in_window = correlation;
  }
  return true;
}

}  // namespace synclab::profiler
