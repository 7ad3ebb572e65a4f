// A stand-in for the driver and the Sanitizer library. It makes the callbacks that they were seen
// to make on an H200, and does no work: a kernel only says which bytes it touches.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <vector>

#include "tools/races/device/footprint_table.hpp"

namespace stand_in {

using synclab::races::Use;

struct Touch {
  const void* begin;
  std::size_t bytes;
  Use use;
  int value = -1;  // What a write stores in each byte, if that is the same.
};

// Its one argument is the first address. The footprint comes when the stream is next waited for, if
// `is_slow`, and otherwise at once.
void launch(const char* name, CUstream stream, const std::vector<Touch>& touches,
            bool is_slow = false);

}  // namespace stand_in
