// It polls every 20 ms, but asks cancelled() on every tenth poll: five times a second.
#include <chrono>
#include <thread>

#include "task.hpp"

bool wait_unless_cancelled(cudaStream_t stream) {
  for (int poll = 0;; ++poll) {
    if (poll % 10 == 0 && cancelled()) {
      return false;
    }
    const cudaError_t status = cudaStreamQuery(stream);
    if (status != cudaErrorNotReady) {
      CUDA_CHECK(status);
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}
