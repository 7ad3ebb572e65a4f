// At a time limit, tells a program that is slow from one that hangs.
#pragma once

namespace gpuless {

// Each watches for up to two seconds, and takes the lock. It may interrupt a thread's sleep, so it
// is only for a program that is about to be ended.
bool gpu_is_advancing();
bool program_is_advancing();

}  // namespace gpuless
