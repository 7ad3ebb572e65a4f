// Runs a kernel for its stream's thread. blocks.cpp decides which block runs when and on which host
// thread, block_threads.cpp runs one block's threads as fibers, and device_functions.cpp is what
// those threads call.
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

// Returns the error of a kernel that was abandoned.
cudaError_t run(const Grid& grid);

// These are for the kernel that the calling thread is running.
const Grid& running_grid();
std::uint64_t running_block();
std::string running_thread();
[[noreturn]] void abandon_kernel(cudaError_t error);

// The block that some kernel began last, and how many it has.
struct Progress {
  std::uint64_t block;
  std::uint64_t blocks;
  const char* kernel;
  std::uint64_t steps = 0;  // It grows while any kernel advances, and not while they only poll.
};
Progress progress();

}  // namespace gpuless
