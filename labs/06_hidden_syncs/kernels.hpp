#pragma once

#include <cuda_runtime_api.h>

namespace lab {

// The only kernel of its file, so nothing has loaded that file's code before its first launch.
void unloaded_kernel(cudaStream_t stream);

}  // namespace lab
