// Runs a kernel on its stream's thread: one block after another, and a block's threads as fibers.
#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <vector>

#include "../checker/basics.hpp"

namespace gpuless {

struct Grid {
  dim3 blocks;
  dim3 threads;
  std::size_t shared;
  void (*body)(void*);
  std::vector<Address> closure;
  bool cooperative = false;
};

// False if it was abandoned.
bool run(const Grid& grid);

// These are for the kernel that the calling thread is running.
const Grid& running_grid();
std::string running_thread();
[[noreturn]] void abandon_kernel();

// The block that some kernel began last, and how many it has.
struct Progress {
  std::uint64_t block;
  std::uint64_t blocks;
  const char* kernel;
  std::uint64_t steps = 0;  // It grows while any kernel advances, and not while they only poll.
};
Progress progress();

}  // namespace gpuless
