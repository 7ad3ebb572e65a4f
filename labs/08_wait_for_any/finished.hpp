// Lets a thread sleep until the first of several streams has finished.
#pragma once

#include <condition_variable>
#include <mutex>
#include <queue>

#include "jobs.hpp"

namespace lab {

class Finished : Immovable {
 public:
  Finished() = default;
  ~Finished() { cudaDeviceSynchronize(); }  // No host function may outlive this.

  // Once the work now in `stream` is done, next() will return `index`.
  void watch(cudaStream_t stream, std::size_t index) {
    tickets_.at(index) = {this, index};
    CUDA_CHECK(cudaLaunchHostFunc(stream, report, &tickets_.at(index)));
  }

  std::size_t next() {
    std::unique_lock lock(mutex_);
    require(changed_.wait_for(lock, kWaitLimit, [&] { return !finished_.empty(); }),
            "no host function was called. Did a kernel fault?");
    const std::size_t index = finished_.front();
    finished_.pop();
    return index;
  }

 private:
  struct Ticket {
    Finished* owner;
    std::size_t index;
  };

  static void CUDART_CB report(void* argument) {
    const Ticket ticket = *static_cast<Ticket*>(argument);
    {
      const std::scoped_lock lock(ticket.owner->mutex_);
      ticket.owner->finished_.push(ticket.index);
    }
    ticket.owner->changed_.notify_one();
  }

  std::array<Ticket, kStreams> tickets_{};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::queue<std::size_t> finished_;
};

}  // namespace lab
