#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace lab {

// The only kernels of their module, so nothing has loaded it before one of them is launched.
void unloaded_kernel(cudaStream_t stream);
void sibling_kernel(cudaStream_t stream);
void setting_kernel(cudaStream_t stream, volatile std::uint32_t* flag);

}  // namespace lab
