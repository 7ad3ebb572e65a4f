// The stream captures that are open. No window opens or closes during one, and what a thread
// launches into one does not run, so it is not counted.
#pragma once

#include <string_view>

#include "cupti.hpp"
#include "shared_counters.hpp"

namespace synclab::profiler {

bool is_any_capture_open();
// Whether that thread began a capture that is still open.
bool is_capturing(Int tid);

// These take a call that has returned, and whose first argument is a stream.
void note_capture_begun(std::string_view call, const cupti::CallbackData& data);
void note_capture_over(std::string_view call, const cupti::CallbackData& data);

// Whether cuStreamEndCapture has left its stream outside a capture, given what it returned.
constexpr bool ends_capture(int result) {
  return result != cupti::kWrongThread && result != cupti::kInvalidValue;
}

}  // namespace synclab::profiler
