#pragma once

#include "queues.hpp"

namespace gpuless {

// Queues work that stands for a kernel.
void launch(cudaStream_t stream, const char* name, Work work);

// What cudaDeviceReset does to cudaFuncSetAttribute's settings.
void reset_kernel_attributes();

}  // namespace gpuless
