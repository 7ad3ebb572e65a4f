// The contestants.
#include <poll.h>

#include <synclab/wait.hpp>

#include "experiments.hpp"

namespace lab {
namespace {

// To be fair, it sleeps as precisely as the library does, with no timer slack.
Way polling(std::chrono::microseconds period) {
  return {"poll_" + std::to_string(period.count()) + "us", Mode::automatic, [=]() -> Wait {
            return [=](cudaStream_t stream, Micros) {
              poll_until(
                  "the stream", [&] { return CUDA_READY(cudaStreamQuery(stream)); },
                  [&] { synclab::detail::LinuxClock::sleep(period); });
            };
          }};
}

}  // namespace

Way synchronize(Mode mode) {
  return {name(mode), mode, []() -> Wait {
            return [](cudaStream_t stream, Micros) { CUDA_CHECK(cudaStreamSynchronize(stream)); };
          }};
}

Way notifier() {
  const auto make = []() -> Wait {
    return [notifier = synclab::Notifier()](cudaStream_t stream, Micros) {
      CUDA_CHECK(notifier.mark(stream));
      pollfd watched{.fd = notifier.fd(), .events = POLLIN, .revents = 0};
      const int timeout_ms = std::chrono::milliseconds(kWaitLimit).count();
      require(check_system(poll(&watched, 1, timeout_ms), "poll") == 1, "the mark was not reached");
      CUDA_CHECK(notifier.take().status);
    };
  };
  return {"notifier", Mode::automatic, make};
}

Way library(const std::string& name, double thrift, bool hinted) {
  const auto make = [=]() -> Wait {
    return [hinted, waiter = synclab::Waiter(thrift)](cudaStream_t stream, Micros length) mutable {
      CUDA_CHECK(waiter.wait(stream, {.timeout = kWaitLimit, .expected = hinted ? length : 0us}));
    };
  };
  return {name, Mode::automatic, make, true};
}

std::vector<Way> all_ways() {
  return {library(),
          synchronize(Mode::spin),
          synchronize(Mode::yield),
          synchronize(Mode::blocking),
          polling(15us),
          polling(50us),
          polling(180us)};
}

}  // namespace lab
