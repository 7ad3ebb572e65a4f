#pragma once

#include <vector>

#include "common/lab.hpp"

namespace lab {

void add_census(Lab& lab);
void add_loading(Lab& lab);
void add_races(Lab& lab);
void add_early_return(Lab& lab);

std::vector<double> interrogate_in_child(const std::vector<int>& arguments);
std::vector<double> load_in_child(bool warms_up);

struct Suspect {
  const char* name;
  Probe probe;
  bool once_a_process = false;
};

// The same source, suspects.hpp, compiled for each meaning of the default stream.
std::vector<Suspect> suspects_with_legacy_stream();
std::vector<Suspect> suspects_with_per_thread_stream();

}  // namespace lab
