#pragma once

#include <vector>

#include "common/lab.hpp"

namespace lab {

void add_neighbours(Lab& lab);
void add_scaling(Lab& lab);
void add_host_functions(Lab& lab);
void add_crowds(Lab& lab);

// The second process of add_crowds.
std::vector<double> be_the_rival(const std::vector<int>& arguments);

}  // namespace lab
