// The tables that a lab prints. They fit a terminal of 100 columns.
#pragma once

#include <ostream>
#include <string>

#include "common/experiment.hpp"

namespace lab {

// Breaks `text` at spaces, and starts every line with `indent`.
void print_wrapped(std::ostream& out, const std::string& text, const std::string& indent = "");

// Prints the cases that ran, and why any of them stopped. Prints nothing if none ran.
void print_experiment(std::ostream& out, const Experiment& experiment);

}  // namespace lab
