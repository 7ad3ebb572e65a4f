// The thread sleeps on a future, whose promise a host function behind the kernel owns and sets.
#include <future>
#include <memory>

#include "task.hpp"

static void CUDART_CB fulfil(void* data) {
  const std::unique_ptr<std::promise<void>> promise(static_cast<std::promise<void>*>(data));
  promise->set_value();
}

void run_kernel(cudaStream_t stream) {
  auto* promise = new std::promise<void>;
  std::future<void> ended = promise->get_future();
  launch_kernel(stream);
  CUDA_CHECK(cudaLaunchHostFunc(stream, fulfil, promise));
  ended.get();
}
