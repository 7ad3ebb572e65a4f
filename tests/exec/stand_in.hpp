// A stand-in for libcuda.so.1. As the real one was seen to, it calls sched_yield between two looks
// at the GPU: in a wait under Yield, and in a full launch queue in every mode.
#pragma once

#include <cuda.h>

#include <atomic>

// The stand-in's kernel runs for this many microseconds, and then until `open` is set. With
// `until_sleeps`, it also runs until its thread has slept so often or has spun for a long time,
// which tells the two apart however busy the machine is.
struct CUfunc_st {
  long microseconds = 0;
  std::atomic<bool> open{true};
  CUresult outcome = CUDA_SUCCESS;
  long until_sleeps = 0;
};

// What the stand-in saw on the calling thread.
struct Seen {
  long looks;
  long waits;
  long per_thread_calls;
  unsigned event_flags;
  unsigned long launch_checksum;  // Of all eleven arguments.
};

inline constexpr int kQueueDepth = 256;

extern "C" {
Seen* stand_in_seen();
unsigned stand_in_mode();  // Of the current context.
int stand_in_policy();
CUresult cuStreamSynchronize_ptsz(CUstream stream);
}
