#pragma once

#include "common/lab.hpp"

namespace lab {

void add_modes(Lab& lab);
void add_calls(Lab& lab);

}  // namespace lab
