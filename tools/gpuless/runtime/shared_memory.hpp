// A host thread runs one block at a time, so its thread-local memory serves as the block's.
#pragma once

#include "../checker/block_check.hpp"

namespace gpuless {

const std::vector<SharedRange>& static_shared_ranges();
SharedRange dynamic_shared_range(std::size_t length);

}  // namespace gpuless
