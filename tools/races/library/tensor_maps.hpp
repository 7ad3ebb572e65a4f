// Tensor copies (TMA), by which Hopper's cuBLAS, cuDNN and Triton move data. The Sanitizer API
// reports none of their stores, and 13.0's none of their loads. So the maps that describe them are
// looked for among a launch's arguments.
//
// NVIDIA does not publish a map's layout. This is what cuTensorMapEncodeTiled writes on Hopper.
#pragma once

#include <array>
#include <string_view>

#include "buffers.hpp"
#include "machine_code.hpp"

namespace synclab::races {

using TensorMap = std::array<std::uint32_t, 2 * kMapWords>;

// Those that describe memory which the program has.
std::vector<TensorMap> maps_among(std::string_view arguments, Buffers& buffers);

struct TensorCopies {
  const char* kernel;
  const Code& code;
  std::uint64_t blocks;
  const std::vector<TensorMap>& passed;
  const std::vector<TensorMap>* loaded;  // Null if the library does not report loads.
};

// Returns false if the kernel has tensor copies that no map accounts for.
bool add_tensors(const TensorCopies& copies, Pieces& pieces);

}  // namespace synclab::races
