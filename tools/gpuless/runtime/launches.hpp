#pragma once

#include "device.hpp"

namespace gpuless {

// Queues a kernel's work. It is called inside api().
void launch(cudaStream_t stream, const char* name, Work work);

}  // namespace gpuless
