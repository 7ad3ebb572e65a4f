// A thread that computes, to show what a waiting thread takes away from its neighbours.
#pragma once

#include <atomic>
#include <functional>
#include <future>

#include "common/clock.hpp"
#include "common/handles.hpp"

namespace lab {

// A thread on `core`. It has run `prepare` when the constructor returns, and runs `body` at go().
class PlacedThread : Immovable {
 public:
  PlacedThread(int core, std::function<void()> prepare, std::function<void()> body);
  ~PlacedThread();
  void go();
  // Waits for the body, and rethrows what it threw.
  void join() { done_.get(); }

 private:
  std::promise<bool> start_;
  bool started_ = false;
  std::future<void> done_;
};

class Worker {
 public:
  // Does as much arithmetic as takes `work` on a core of its own, unless it is stopped first.
  Worker(int core, Micros work);
  // The same with another unit of work.
  Worker(int core, Micros work, void (*unit)());
  ~Worker() { stop(); }
  void go() { thread_.go(); }
  void stop() { stopped_ = true; }

  // Waits for the worker. Its speed, as a percentage of its speed just before it was let go.
  double kept_pct();

 private:
  std::atomic<bool> stopped_ = false;
  Micros unit_{};
  double kept_pct_ = 0;
  PlacedThread thread_;
};

}  // namespace lab
