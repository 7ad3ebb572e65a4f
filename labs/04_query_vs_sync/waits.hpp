// The ways to wait for a stream that this lab compares.
#pragma once

#include <sys/eventfd.h>

#include <condition_variable>
#include <mutex>
#include <vector>

#include "common/lab.hpp"

namespace lab {

// What the waits need. The stream comes last, so its host functions end before the rest goes.
struct Kit {
  Event event{cudaEventDisableTiming};
  Event blocking_event{cudaEventDisableTiming | cudaEventBlockingSync};
  Descriptor doorbell{eventfd(0, EFD_CLOEXEC), "eventfd"};
  std::mutex mutex;
  std::condition_variable changed;
  bool signalled = false;
  Micros useful_work{};
  Stream stream;
};

struct Way {
  std::string name;
  std::function<void(Kit&)> wait;
};

std::vector<Way> ways_to_wait();

}  // namespace lab
