// Its sleep doubles up to a second, so a long wait asks far less than ten times a second.
#include <algorithm>
#include <chrono>
#include <thread>

#include "task.hpp"

bool wait_unless_cancelled(cudaStream_t stream) {
  std::chrono::milliseconds pause(1);
  while (!cancelled()) {
    const cudaError_t status = cudaStreamQuery(stream);
    if (status != cudaErrorNotReady) {
      CUDA_CHECK(status);
      return true;
    }
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, std::chrono::milliseconds(1000));
  }
  return false;
}
