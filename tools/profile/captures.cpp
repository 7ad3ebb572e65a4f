#include "captures.hpp"

#include <algorithm>

namespace synclab::profiler {
namespace {

struct Capture {
  Cell stream;  // 0 in a free slot.
  Cell tid;
};
// A capture that finds no slot is not followed, at its beginning or at its end.
std::array<Capture, 256> captures;
Cell open_captures;

// Every thread has the same handle for its own default stream, so that one is known by its thread.
// The result is 0 for the legacy stream, which cannot be captured.
Int stream_of(std::string_view call, const cupti::CallbackData& data) {
  const Int handle = field<Int>(data.arguments, 0);
  const bool is_per_thread = handle == cupti::kPerThreadStream ||
                             (handle == 0 && call.find("_ptsz") != std::string_view::npos);
  return is_per_thread ? -thread_id() : handle;
}

}  // namespace

bool is_any_capture_open() { return open_captures > 0; }

bool is_capturing(Int tid) {
  return is_any_capture_open() &&
         std::any_of(captures.begin(), captures.end(),
                     [tid](const Capture& capture) { return capture.tid == tid; });
}

void note_capture_begun(std::string_view call, const cupti::CallbackData& data) {
  note_capture_over(call, data);
  const Int stream = stream_of(call, data);
  for (Capture& capture : captures) {
    if (Int none = 0; stream != 0 && capture.stream.compare_exchange_strong(none, stream)) {
      ++open_captures;
      capture.tid = thread_id();
      return;
    }
  }
}

void note_capture_over(std::string_view call, const cupti::CallbackData& data) {
  if (!is_any_capture_open()) {
    return;
  }
  const Int stream = stream_of(call, data);
  for (Capture& capture : captures) {
    if (stream != 0 && capture.stream == stream && capture.tid.exchange(0) != 0) {
      capture.stream = 0;
      --open_captures;
    }
  }
}

}  // namespace synclab::profiler
