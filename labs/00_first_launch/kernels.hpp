#pragma once

#include <cstdint>

namespace lab {

// Launches one block that sets *ran, and does not ask whether the launch succeeded.
void unchecked_kernel(unsigned threads, std::uint32_t* ran);

}  // namespace lab
