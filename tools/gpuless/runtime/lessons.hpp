// Where each kind of problem is explained.
#pragma once

#include "../checker/problems.hpp"

namespace gpuless {

struct Passage {
  const char* lesson = "";  // As `synclab lesson` takes it.
  const char* heading = "";
};

// Empty for a problem that is not particular to CUDA, such as a crash of host code.
Passage passage_for(const Problem& problem);

}  // namespace gpuless
