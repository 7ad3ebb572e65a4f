#pragma once

#include <cuda_runtime_api.h>

#include <string>

namespace gpuless {

cudaError_t& last_error();

// The thread's last call gave this error, and nothing looked at it. cudaGetLastError() still may.
void leave_unchecked(cudaError_t error, const std::string& cause = "");

// The thread's current call fails for a misuse that has been reported, and needs no second report.
void excuse_error();

void report_unchecked_errors();

}  // namespace gpuless
