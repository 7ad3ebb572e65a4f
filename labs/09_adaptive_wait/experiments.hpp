#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/lab.hpp"

namespace lab {

void add_workloads(Lab& lab);
void add_awkward_work(Lab& lab);
void add_learning(Lab& lab);

// Waits for a stream. Only the way named "hinted" looks at the length.
using Wait = std::function<void(cudaStream_t stream, Micros length)>;

struct Way {
  std::string name;
  Mode mode;
  std::function<Wait()> make;  // Each trial starts with a wait that has learnt nothing.
  bool learns = false;
};

Way library(const std::string& name = "adaptive", double thrift = 1, bool hinted = false);
Way synchronize(Mode mode);
Way notifier();

// The library at its defaults, CUDA's three modes, and polling at three periods.
std::vector<Way> all_ways();

}  // namespace lab
