// Programmatic dependent launch. CUDA may start such a kernel before the one ahead of it has ended,
// and orders the two only from cudaGridDependencySynchronize on. Here it always starts afterwards,
// and each access that a block makes before that call is checked as if it had not.
#pragma once

#include "queues.hpp"

namespace gpuless {

// Does the work of a kernel that overlaps others, on its stream's thread and outside the lock.
cudaError_t run_dependent(Op& op, cudaError_t fault);

}  // namespace gpuless
