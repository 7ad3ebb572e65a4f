#pragma once

#include <set>

#include "../checker/buffers.hpp"

namespace gpuless {

// What cudaDeviceReset does to memory.
void reset_memory();

// What launches of graphs have allocated, and no call or launch has been made to free.
std::set<void*>& unfreed_graph_memory();

// The buffer of a range that a call is given. The call is refused if the range leaves it.
Buffer locate(const void* pointer, std::size_t length);

}  // namespace gpuless
