#pragma once

#include <vector>

#include "common/lab.hpp"

namespace lab {

void add_order(Lab& lab);
void add_cost(Lab& lab);
void add_queues(Lab& lab);
void add_priorities(Lab& lab);
void add_pool(Lab& lab);
void add_capture(Lab& lab);

// The process that add_queues starts for each number of hardware queues.
std::vector<double> queues_in_child(const std::vector<int>& arguments);

}  // namespace lab
