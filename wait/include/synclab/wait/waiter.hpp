#pragma once

#include <cmath>
#include <cstddef>
#include <iterator>
#include <memory>
#include <stdexcept>

#include "synclab/wait/policies.hpp"
#include "synclab/wait/runtime.hpp"

namespace synclab {

struct AnyResult {
  cudaError_t status;
  std::size_t index;  // Of the stream or event that is done or failed; otherwise their count.
};

inline namespace SYNCLAB_STREAM_ABI {

// Learns how long the waits at one place in a program take, sleeps through most of that, and spins
// only around the expected end. Keep one for each such place.
//
// A wait returns cudaSuccess once CUDA itself says that the work is done, cudaErrorNotReady if the
// timeout came first, or CUDA's error.
class Waiter {
 public:
  // `thrift` scales the sleeps between queries: 0 never sleeps, and 10 hardly ever spins.
  explicit Waiter(double thrift = 1) : shared_(std::make_shared<Shared>(thrift)) {
    if (!std::isfinite(thrift) || thrift < 0) {
      throw std::invalid_argument("synclab::Waiter: thrift must be a number, 0 or more");
    }
  }

  // Copies share what they learn. There are no moves, so no Waiter is ever empty.
  Waiter(const Waiter&) = default;
  Waiter& operator=(const Waiter&) = default;
  ~Waiter() = default;

  [[nodiscard]] cudaError_t wait(cudaStream_t stream, const WaitOptions& options = {}) {
    return wait_any(&stream, 1, options).status;
  }
  [[nodiscard]] cudaError_t wait(cudaEvent_t event, const WaitOptions& options = {}) {
    return wait_any(&event, 1, options).status;
  }
  [[nodiscard]] cudaError_t wait(std::nullptr_t, const WaitOptions& options = {}) {
    return wait(cudaStream_t{}, options);
  }

  // Waits for the first of several streams, or of several events. Among those that are done, it
  // returns the one that has been waited for longest. An idle stream counts as done.
  template <typename Handles>
  [[nodiscard]] AnyResult wait_any(const Handles& handles, const WaitOptions& options = {}) {
    return wait_any(std::data(handles), std::size(handles), options);
  }

  template <typename Handle>
  [[nodiscard]] AnyResult wait_any(const Handle* handles, std::size_t count,
                                   const WaitOptions& options = {}) {
    // From here on `this` is not used, so the Waiter may be destroyed during the wait.
    const std::shared_ptr<Shared> shared = shared_;

    if (handles == nullptr || count == 0 || !makes_sense(options)) {
      return {cudaErrorInvalidValue, count};
    }
    for (std::size_t index = 0; index < count; ++index) {
      if (const cudaError_t refusal = detail::refuse_capture(handles[index])) {
        return {refusal, index};
      }
    }

    const detail::Policies::Claim policy(*shared);
    cudaError_t status = cudaErrorNotReady;
    const auto ask = [&](Handle handle) {
      status = detail::query(handle);
      if (status == cudaErrorNotReady) {
        return detail::Answer::running;
      }
      return status == cudaSuccess ? detail::Answer::done : detail::Answer::failed;
    };
    const detail::Outcome outcome = policy->wait_any(handles, count, options, ask, detail::warm_up);
    return {status, outcome.index};
  }

 private:
  using Shared = detail::Policies;

  static bool makes_sense(const WaitOptions& options) {
    const double expected = options.expected.count();
    return std::isfinite(expected) && expected >= 0 && !std::isnan(options.timeout.count());
  }

  std::shared_ptr<Shared> shared_;
};

}  // namespace SYNCLAB_STREAM_ABI
}  // namespace synclab
