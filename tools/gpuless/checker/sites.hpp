// Places in the user's source. A site is a call stack, and becomes a line only when it is reported.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "basics.hpp"

namespace gpuless {

using Site = std::uint32_t;  // 0 is nowhere.

// Where the calling thread is.
Site here();

// The same, but quick for a `key` that has been given before.
Site here(std::uint64_t key);

// The innermost `file:line` of each site that is the user's own, or empty.
std::vector<std::string> lines_of(const std::vector<Site>& sites);

// The program's own code and globals, and those of them that can be written.
Range image();
Range globals();

}  // namespace gpuless
