#pragma once

#include "common/lab.hpp"

namespace lab {

void add_copies(Lab& lab);
void add_thread_a(Lab& lab);

}  // namespace lab
