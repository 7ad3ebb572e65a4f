// The adaptive wait. Under Yield, the driver calls sched_yield each time that it has looked at the
// GPU and found it busy. That call comes here instead, and sleeps for as long as policy.hpp says.
//
// So it never asks the GPU anything and never decides that a call has to wait. Every wait is the
// driver's own, from start to end, with its errors, its order and its rules for captures.
#pragma once

#include "driver.hpp"
#include "policy.hpp"

namespace synclab::exec {

// Tells the thread's policy which call it is in, for as long as this lives.
class InCall {
 public:
  InCall(CallKind kind, Word what);
  ~InCall();
  InCall(const InCall&) = delete;
  InCall& operator=(const InCall&) = delete;

 private:
  bool is_outermost_;
};

// What the driver calls in place of sched_yield.
int driver_yield();
int driver_yield_if_in_call();

// Whether a wait in this process has come to driver_yield, which proves that waits can sleep here.
bool has_yielded_in_wait();

// For --slow-polling: around each of the program's own queries.
void before_query();
void after_query(Result result);

}  // namespace synclab::exec
