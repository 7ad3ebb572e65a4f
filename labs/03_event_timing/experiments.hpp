#pragma once

#include "common/lab.hpp"

namespace lab {

void add_methods(Lab& lab);
void add_pitfalls(Lab& lab);
void add_cold_launch(Lab& lab);
void add_thread_e(Lab& lab);

// Runs in a child process, because a process has only one first launch.
std::vector<double> first_and_later_reading(const std::vector<int>& arguments);

}  // namespace lab
