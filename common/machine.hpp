// The machine's description, which goes into every result. It names no host, user or path.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <string>

#include "common/experiment.hpp"

namespace lab {

using Machine = std::map<std::string, std::string>;

// Starts CUDA and loads the shared kernels. Throws NoGpu with the reason and the next step.
void open_gpu();

// Opens the GPU, and describes it, its host, and the conditions that could spoil a measurement.
Machine describe_machine();

// The same, and gives the lab its control for those conditions.
Machine prepare_gpu_lab(Lab& lab);

// A few lines for the top of a lab's output.
std::string summarize(const Machine& machine);

// The versions are CUDA's integers, such as 12040. A driver version of 0 means no driver.
std::string why_no_gpu(cudaError_t status, int driver_version, int runtime_version);

}  // namespace lab
