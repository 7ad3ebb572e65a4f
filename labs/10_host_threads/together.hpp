// Runs several threads at once, and measures them from a common start.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "common/cpu_meter.hpp"

namespace lab {

using Start = std::function<void()>;

// Each thread runs body(its number, start). It prepares, calls start(), and does what is measured.
inline CpuUse together(int threads, const std::function<void(int, const Start&)>& body) {
  const auto nap = [] { std::this_thread::sleep_for(20us); };
  std::atomic<int> ready = 0;
  std::atomic<bool> may_go = false;
  const Start start = [&] {
    ++ready;
    poll_until("the other threads", [&] { return may_go.load(); }, nap);
  };
  std::vector<std::future<void>> running;
  running.reserve(threads);
  for (int number = 0; number < threads; ++number) {
    running.push_back(std::async(std::launch::async, [&, number] {
      try {
        body(number, start);
      } catch (...) {
        ready += threads;  // The others need not wait for this one. get() says why.
        throw;
      }
    }));
  }
  poll_until("the threads to get ready", [&] { return ready >= threads; }, nap);
  const CpuMeter meter;
  may_go = true;
  for (auto& thread : running) {
    thread.get();
  }
  return meter.read();
}

}  // namespace lab
