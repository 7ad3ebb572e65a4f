// The old name of problems.hpp, until its last user has moved.
#pragma once

#include "problems.hpp"

namespace gpuless {
using Finding = Problem;
}  // namespace gpuless
