#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <system_error>

#include "synclab/wait/runtime.hpp"

namespace synclab {

struct Notices {
  cudaError_t
      status;  // The first error that any marked point met. CUDA's errors of this kind last.
  std::uint64_t count;  // How many marked points were reached, or failed, since the last take().
};

inline namespace SYNCLAB_STREAM_ABI {

// A descriptor for poll and epoll that becomes readable when a stream reaches a marked point.
// Every call is safe from any thread. It may be destroyed while marks are still queued.
class Notifier {
 public:
  // Throws std::system_error if the process has run out of descriptors.
  Notifier() : shared_(std::make_shared<Shared>()) {}

  // Copies share the descriptor. There are no moves, so no Notifier is ever empty.
  Notifier(const Notifier&) = default;
  Notifier& operator=(const Notifier&) = default;
  ~Notifier() = default;

  // Watch it, but leave reading and closing to this class.
  [[nodiscard]] int fd() const { return shared_->fd; }

  // Marks the end of the work that is now in `stream`. If this fails, nothing was marked.
  // Later work in the stream does not start until the mark has been noticed.
  [[nodiscard]] cudaError_t mark(cudaStream_t stream) const {
    if (const cudaError_t refusal = detail::refuse_capture(stream)) {
      return refusal;
    }
    // Not cudaLaunchHostFunc: after a fault that is never called, and poll would wait for ever.
    auto* owner = new std::shared_ptr<Shared>(shared_);
    const cudaError_t status = cudaStreamAddCallback(stream, reached, owner, 0);
    if (status != cudaSuccess) {
      delete owner;
    }
    return status;
  }

  // Never blocks. Afterwards the descriptor is not readable until the next point is reached.
  [[nodiscard]] Notices take() const {
    eventfd_t count = 0;
    if (eventfd_read(shared_->fd, &count) != 0) {
      count = 0;
    }
    return {shared_->status, count};
  }

 private:
  struct Shared {
    Shared() : fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
      if (fd < 0) {
        throw std::system_error(errno, std::generic_category(), "synclab::Notifier: eventfd");
      }
    }
    ~Shared() { close(fd); }

    int fd;
    std::atomic<cudaError_t> status{cudaSuccess};
  };

  // CUDA calls it exactly once, on a thread of its own.
  static void CUDART_CB reached(cudaStream_t /*stream*/, cudaError_t status, void* argument) {
    const std::unique_ptr<std::shared_ptr<Shared>> owner(
        static_cast<std::shared_ptr<Shared>*>(argument));
    cudaError_t none = cudaSuccess;
    (*owner)->status.compare_exchange_strong(none, status);
    eventfd_write((*owner)->fd, 1);
  }

  std::shared_ptr<Shared> shared_;
};

}  // namespace SYNCLAB_STREAM_ABI
}  // namespace synclab
