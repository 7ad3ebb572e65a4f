#include "waits.hpp"

#include <poll.h>

#include <thread>

namespace lab {
namespace {

void stream_sync(Kit& kit) { CUDA_CHECK(cudaStreamSynchronize(kit.stream)); }

void device_sync(Kit& /*kit*/) { CUDA_CHECK(cudaDeviceSynchronize()); }

void event_sync(Kit& kit) {
  CUDA_CHECK(cudaEventRecord(kit.event, kit.stream));
  CUDA_CHECK(cudaEventSynchronize(kit.event));
}

void blocking_event(Kit& kit) {
  CUDA_CHECK(cudaEventRecord(kit.blocking_event, kit.stream));
  CUDA_CHECK(cudaEventSynchronize(kit.blocking_event));
}

void stream_query(Kit& kit) {
  spin_until("the stream", [&] { return CUDA_READY(cudaStreamQuery(kit.stream)); });
}

template <typename Between>
void query_event(Kit& kit, const Between& between) {
  CUDA_CHECK(cudaEventRecord(kit.event, kit.stream));
  poll_until("the event", [&] { return CUDA_READY(cudaEventQuery(kit.event)); }, between);
}

void query_and_yield(Kit& kit) {
  query_event(kit, [] { std::this_thread::yield(); });
}

// The core is as busy as when it spins, but its time is not lost.
void query_and_work(Kit& kit) {
  query_event(kit, [&] { kit.useful_work += time_of([] { compute_for(20us); }); });
}

// A host function runs on a thread of the driver's, and may make no CUDA call. It is never called
// after a kernel has faulted, which is one reason why the two waits below have a deadline.
void CUDART_CB notify(void* argument) {
  Kit& kit = *static_cast<Kit*>(argument);
  {
    const std::scoped_lock lock(kit.mutex);
    kit.signalled = true;
  }
  kit.changed.notify_one();
}

void condition_variable(Kit& kit) {
  CUDA_CHECK(cudaLaunchHostFunc(kit.stream, notify, &kit));
  std::unique_lock lock(kit.mutex);
  require(kit.changed.wait_for(lock, kWaitLimit, [&] { return kit.signalled; }),
          "the host function was never called");
  kit.signalled = false;
}

void CUDART_CB ring(void* argument) { eventfd_write(static_cast<Kit*>(argument)->doorbell, 1); }

void poll_eventfd(Kit& kit) {
  CUDA_CHECK(cudaLaunchHostFunc(kit.stream, ring, &kit));
  pollfd watched{.fd = kit.doorbell, .events = POLLIN, .revents = 0};
  const int timeout_ms = std::chrono::milliseconds(kWaitLimit).count();
  require(check_system(poll(&watched, 1, timeout_ms), "poll") == 1,
          "the host function was never called");
  eventfd_t count = 0;
  check_system(eventfd_read(kit.doorbell, &count), "eventfd_read");
}

}  // namespace

std::vector<Way> ways_to_wait() {
  std::vector<Way> ways{
      {"stream_sync", stream_sync},       {"event_sync", event_sync},
      {"device_sync", device_sync},       {"stream_query", stream_query},
      {"query_yield", query_and_yield},   {"query_work", query_and_work},
      {"blocking_event", blocking_event}, {"condition_variable", condition_variable},
      {"eventfd_poll", poll_eventfd},
  };
  // Linux lengthens each sleep by up to the thread's timer slack, 50 us unless it was changed.
  for (const auto period : {10us, 50us, 200us, 1000us}) {
    ways.push_back({"sleep_" + std::to_string(period.count()) + "us", [period](Kit& kit) {
                      query_event(kit, [&] { std::this_thread::sleep_for(period); });
                    }});
  }
  return ways;
}

}  // namespace lab
