// How much of a program's work its kernels' threads did, and how much the host did.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gpuless {

struct LaunchCounts {
  const char* kernel;
  std::uint64_t threads;
  std::uint64_t accesses;  // To global and shared memory. A memcpy counts one for each 16 bytes.
  std::uint64_t busiest;   // The most that one thread made.
};

// Nothing is kept until this is called.
void count_accesses();

// The launches of the user's kernels, in the order of their ends.
std::vector<LaunchCounts> finished_launches();

// The accesses of all host threads and host functions so far, those to their stacks too.
std::uint64_t host_accesses();

// The checker's side.
inline std::uint64_t accesses_in(std::size_t bytes) { return (bytes + 15) / 16; }
void count_launch(const LaunchCounts& counts);
void count_host_access(std::size_t bytes);

}  // namespace gpuless
