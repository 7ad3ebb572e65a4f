#pragma once

#include "common/lab.hpp"

namespace lab {

void add_splitting(Lab& lab);
void add_one_launch(Lab& lab);

// An empty kernel whose arguments take `bytes`: 16, 256, 1024 or 4096.
void kernel_with_arguments(cudaStream_t stream, std::size_t bytes);

}  // namespace lab
