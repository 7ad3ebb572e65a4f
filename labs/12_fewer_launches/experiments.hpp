#pragma once

#include "common/device.hpp"
#include "common/lab.hpp"

namespace lab {

void add_chain(Lab& lab);
void add_loop(Lab& lab);
void add_round_trip(Lab& lab);
void add_copies(Lab& lab);

// Throws Skip unless both the toolkit and the driver have this version of CUDA, such as 12040.
inline void need_cuda(int version, const std::string& feature) {
  if (std::min(CUDART_VERSION, driver_version()) < version) {
    throw Skip("it takes a toolkit and a driver of CUDA " + cuda_version(version) + " to use " +
               feature);
  }
}

}  // namespace lab
