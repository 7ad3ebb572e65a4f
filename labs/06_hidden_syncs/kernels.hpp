#pragma once

#include <cuda_runtime_api.h>

namespace lab {

// The only two kernels of their module, so nothing has loaded it before one of them is launched.
void unloaded_kernel(cudaStream_t stream);
void sibling_kernel(cudaStream_t stream);

}  // namespace lab
