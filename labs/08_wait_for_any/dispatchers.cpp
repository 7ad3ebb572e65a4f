// The answers to "Get rid of busy waiting during asynchronous cuda stream executions".
#include "dispatchers.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <future>
#include <synclab/wait.hpp>
#include <thread>

#include "finished.hpp"

namespace lab {
namespace {

// Gives each stream a job, and then a new one to whichever stream `next_idle` names.
template <typename Watch, typename NextIdle>
void refill(Jobs& jobs, const Watch& watch, const NextIdle& next_idle) {
  std::size_t running = 0;
  const auto give = [&](std::size_t index) {
    if (jobs.give_next(index)) {
      watch(index);
      ++running;
    }
  };
  for (std::size_t index = 0; index < kStreams; ++index) {
    give(index);
  }
  for (; running > 0; --running) {
    give(next_idle());
  }
}

struct Doorbell {
  Doorbell() = default;
  ~Doorbell() { cudaDeviceSynchronize(); }  // No host function may outlive this.
  static void CUDART_CB ring(void* self) { eventfd_write(static_cast<Doorbell*>(self)->fd, 1); }

  Descriptor fd{eventfd(0, EFD_CLOEXEC), "eventfd"};
};

}  // namespace

// Job n goes to stream n mod 4, all at once, whatever the streams are busy with.
void round_robin(Jobs& jobs) {
  for (std::size_t turn = 0; jobs.any_left(); ++turn) {
    jobs.give_next(turn % kStreams);
  }
  CUDA_CHECK(cudaDeviceSynchronize());
}

// While the thread waits for one stream, the others may stand idle.
void sync_in_turn(Jobs& jobs) {
  for (std::size_t turn = 0; jobs.any_left(); ++turn) {
    CUDA_CHECK(cudaStreamSynchronize(jobs.stream(turn % kStreams)));
    jobs.give_next(turn % kStreams);
  }
  CUDA_CHECK(cudaDeviceSynchronize());
}

void polling(Jobs& jobs) {
  std::size_t index = kStreams - 1;
  while (jobs.any_left()) {
    spin_until("an idle stream", [&] {
      index = (index + 1) % kStreams;
      return CUDA_READY(cudaStreamQuery(jobs.stream(index)));
    });
    jobs.give_next(index);
  }
  CUDA_CHECK(cudaDeviceSynchronize());
}

// The same, with a sleep after each round of queries.
void sleepy_polling(Jobs& jobs) {
  std::array<bool, kStreams> retired{};
  const auto refill_the_idle = [&] {
    for (std::size_t index = 0; index < kStreams; ++index) {
      if (!retired.at(index) && CUDA_READY(cudaStreamQuery(jobs.stream(index)))) {
        retired.at(index) = !jobs.give_next(index);
      }
    }
    return std::ranges::count(retired, true) == kStreams;
  };
  poll_until("the jobs", refill_the_idle, [] { std::this_thread::sleep_for(50us); });
}

void thread_each(Jobs& jobs) {
  std::array<std::future<void>, kStreams> threads;
  for (std::size_t index = 0; index < kStreams; ++index) {
    threads.at(index) = std::async(std::launch::async, [&jobs, index] {
      while (jobs.give_next(index)) {
        CUDA_CHECK(cudaStreamSynchronize(jobs.stream(index)));
      }
    });
  }
  for (std::future<void>& thread : threads) {
    thread.get();
  }
}

void host_functions(Jobs& jobs) {
  Finished finished;
  refill(
      jobs, [&](std::size_t index) { finished.watch(jobs.stream(index), index); },
      [&] { return finished.next(); });
}

// The same through descriptors, so that sockets and timers could share the wait.
void epoll_eventfds(Jobs& jobs) {
  const Descriptor epoll(epoll_create1(EPOLL_CLOEXEC), "epoll_create1");
  std::array<Doorbell, kStreams> doorbells;
  for (std::size_t index = 0; index < kStreams; ++index) {
    epoll_event wanted{.events = EPOLLIN, .data = {.u64 = index}};
    check_system(epoll_ctl(epoll, EPOLL_CTL_ADD, doorbells.at(index).fd, &wanted), "epoll_ctl");
  }
  const auto watch = [&](std::size_t index) {
    CUDA_CHECK(cudaLaunchHostFunc(jobs.stream(index), Doorbell::ring, &doorbells.at(index)));
  };
  refill(jobs, watch, [&] {
    epoll_event rung{};
    const int timeout_ms = std::chrono::milliseconds(kWaitLimit).count();
    require(check_system(epoll_wait(epoll, &rung, 1, timeout_ms), "epoll_wait") == 1,
            "no host function was called. Did a kernel fault?");
    const std::size_t index = rung.data.u64;
    eventfd_t count = 0;
    check_system(eventfd_read(doorbells.at(index).fd, &count), "eventfd_read");
    return index;
  });
}

// The library of lab 09: it polls, but only when one of the streams is likely to be done.
void adaptive(Jobs& jobs) {
  synclab::Waiter waiter;
  std::vector<cudaStream_t> busy;
  std::vector<std::size_t> numbers;
  const auto watch = [&](std::size_t index) {
    busy.push_back(jobs.stream(index));
    numbers.push_back(index);
  };
  refill(jobs, watch, [&] {
    const synclab::AnyResult first = waiter.wait_any(busy, {.timeout = kWaitLimit});
    CUDA_CHECK(first.status);
    const std::size_t index = numbers.at(first.index);
    std::erase(busy, jobs.stream(index));
    std::erase(numbers, index);
    return index;
  });
}

}  // namespace lab
