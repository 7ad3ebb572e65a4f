#pragma once

#include "../checker/buffers.hpp"

namespace gpuless {

// What cudaDeviceReset does to memory.
void free_everything();

// The buffer of a range that a call is given. The call is refused if the range leaves it.
Buffer locate(const void* pointer, std::size_t length);

}  // namespace gpuless
