#pragma once

#include "common/lab.hpp"

namespace lab {

void add_dispatch(Lab& lab);
void add_overlap(Lab& lab);

}  // namespace lab
