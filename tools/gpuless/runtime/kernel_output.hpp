// What kernels print. CUDA holds it back until the host next waits. These need no lock.
#pragma once

namespace gpuless {

void flush_kernel_output();
void report_lost_output();

}  // namespace gpuless
