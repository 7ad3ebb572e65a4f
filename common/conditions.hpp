// Whether the lab has its core and its GPU to itself.
#pragma once

#include "common/experiment.hpp"

namespace lab {

// The share of a short spin during which this thread was not running.
double host_stolen_pct();

// Adds a control that looks again at random moments among the lab's own cases.
void add_conditions(Lab& lab);

}  // namespace lab
