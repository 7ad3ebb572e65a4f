// Each reports a fault of the running thread, and ends its kernel.
#pragma once

#include "../checker/basics.hpp"

namespace gpuless {

[[noreturn]] void refuse_misaligned(Address at, std::size_t alignment);
[[noreturn]] void refuse_grid_barrier();

}  // namespace gpuless
