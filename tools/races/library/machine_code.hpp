// What a kernel's machine code can do that the Sanitizer API does not report.
//
// NVIDIA does not publish the encoding. These fields are as nvdisasm reads them for compute
// capabilities 7.5 to 12.0, and a test holds them against what nvcc makes.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "work.hpp"

namespace synclab::races {

struct Code {
  bool polls = false;         // It has a volatile or atomic load.
  bool signals = false;       // It has such a store.
  bool synchronizes = false;  // It has a fence, or an atomic whose result is used or the host sees.
  bool loads_tensors = false;
  bool stores_tensors = false;
  std::vector<Range> constants;  // What it reads of its module's __constant__ variables.
  bool indexes_constants = false;
};

struct ModuleCode {
  bool is_read = false;
  std::map<std::string, Code, std::less<>> kernels;  // Only those that do any of it.
  std::string constant_name;                         // One such variable, and its offset.
  Address constant_offset = 0;
  std::uint64_t constant_bytes = 0;  // Of them all.
};

ModuleCode read_cubin(std::string_view cubin);

}  // namespace synclab::races
