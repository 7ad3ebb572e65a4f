// The deadline of last resort. CUDA's own waits take no timeout, and cannot be interrupted.
#pragma once

#include <chrono>
#include <string>

#include "common/handles.hpp"

namespace lab {

// Ends the process with status 1 and a message, unless it is destroyed in time. One at a time.
class Watchdog : Immovable {
 public:
  explicit Watchdog(const std::string& what, std::chrono::seconds limit = std::chrono::minutes(1));
  ~Watchdog();
};

}  // namespace lab
