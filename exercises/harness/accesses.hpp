// How an answer shared out its work, counted in reads and writes of memory. Only the GPU-less
// runtime counts them, and `synclab check` and `grade` always ask it too.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace harness {

// One launch of a kernel. Its accesses are those to global and shared memory.
struct LaunchAccesses {
  std::string kernel;
  std::uint64_t threads;
  std::uint64_t accesses;
  std::uint64_t busiest;  // The most that one thread made.

  // The busiest thread's share of the accesses, from 0 to 1.
  [[nodiscard]] double largest_share() const;
};

struct AccessCounts {
  bool counted = false;  // False on a GPU, where the rest is empty.
  std::vector<LaunchAccesses> launches;
  std::uint64_t by_host = 0;  // By all of the host's threads together.

  [[nodiscard]] std::uint64_t by_kernels() const;

  // The most that one thread made. The host counts as one thread, and so do the busiest threads of
  // all launches together: a thousand launches of one thread are as serial as one.
  [[nodiscard]] std::uint64_t busiest() const;

  // That thread's share of all accesses, from 0 to 1.
  [[nodiscard]] double largest_share() const;
};

// The counts since it was first called. Each runtime has its own definition.
AccessCounts accesses_so_far();

AccessCounts accesses_since(const AccessCounts& before);

// Fails the answer unless its kernels shared the work on `items` items among their threads. To go
// through them all takes `items` accesses, so no thread may make more than a quarter of that.
void expect_parallel(const AccessCounts& counts, std::size_t items);

}  // namespace harness
