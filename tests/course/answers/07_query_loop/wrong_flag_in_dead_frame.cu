// After a cancel, the host function that is still queued sets a flag in a frame that is gone.
#include <atomic>
#include <chrono>
#include <thread>

#include "task.hpp"

using Flag = std::atomic<bool>;

bool wait_unless_cancelled(cudaStream_t stream) {
  Flag done{false};
  // clang-format off
  CUDA_CHECK(cudaLaunchHostFunc(stream, [](void* p) { *(Flag*)p = true; }, &done));  // FAULT
  // clang-format on
  while (!done) {
    if (cancelled()) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}
