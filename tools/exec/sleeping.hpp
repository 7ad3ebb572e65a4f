// The adaptive wait. Under Yield, the driver calls sched_yield each time that it has looked at the
// GPU and found it busy. This library's sched_yield sleeps instead, for as long as the Waiter
// would.
//
// So it never asks the GPU anything and never decides that a call has to wait. Every wait is the
// driver's own, from start to end, with its errors, its order and its rules for captures.
#pragma once

#include <cstdint>

#include "driver.hpp"

namespace synclab::exec {

// Tells sched_yield which call its thread is in, for as long as it lives.
class InCall {
 public:
  enum class Kind : std::uint8_t { none, synchronize, may_wait, kernel, graph };

  // `what` is the kernel for a launch. For a wait, it tells one place in the program from another.
  InCall(Kind kind, Word what);
  ~InCall();
  InCall(const InCall&) = delete;
  InCall& operator=(const InCall&) = delete;

 private:
  bool is_outermost_;
};

// For --slow-polling: around each of the program's own queries.
void before_query();
void after_query(Result result);

}  // namespace synclab::exec
