// A graph keeps the addresses of the host's memory that it uses. This tells when they go stale.
#pragma once

#include <atomic>
#include <memory>

#include "sites.hpp"

namespace gpuless {

struct Lifetime {
  Address at = 0;
  std::atomic<Site> end = 0;  // Where its block was freed, or its function returned.
};

// The byte is followed for as long as the result is kept.
std::shared_ptr<const Lifetime> follow_lifetime(Address at);

// A block of the heap is freed, or a function's frame is left. It costs one load if no byte is
// followed.
void end_lifetimes(Range range);

}  // namespace gpuless
