// It sleeps 25 ms at a time on a semaphore, which the host function keeps alive after a cancel.
#include <semaphore.h>

#include <ctime>
#include <memory>

#include "task.hpp"

struct Semaphore {
  Semaphore() { sem_init(&handle, 0, 0); }
  ~Semaphore() { sem_destroy(&handle); }
  sem_t handle;
};

static void CUDART_CB post(void* data) {
  auto* owner = static_cast<std::shared_ptr<Semaphore>*>(data);
  sem_post(&(*owner)->handle);
  delete owner;
}

bool wait_unless_cancelled(cudaStream_t stream) {
  const auto done = std::make_shared<Semaphore>();
  CUDA_CHECK(cudaLaunchHostFunc(stream, post, new std::shared_ptr<Semaphore>(done)));
  while (!cancelled()) {
    timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += 25'000'000;
    until.tv_sec += until.tv_nsec / 1'000'000'000;
    until.tv_nsec %= 1'000'000'000;
    if (sem_timedwait(&done->handle, &until) == 0) {
      return true;
    }
  }
  return false;
}
