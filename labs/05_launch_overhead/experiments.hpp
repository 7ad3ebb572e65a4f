#pragma once

#include "common/lab.hpp"

namespace lab {

void add_splitting(Lab& lab);
void add_one_launch(Lab& lab);
void add_queue(Lab& lab);
void add_rest(Lab& lab);

std::vector<double> depth_in_child(const std::vector<int>& arguments);

// An empty kernel whose arguments take `bytes`: 16, 256, 1024 or 4096.
void kernel_with_arguments(cudaStream_t stream, std::size_t bytes);

}  // namespace lab
