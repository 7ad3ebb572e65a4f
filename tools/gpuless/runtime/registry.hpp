// The program's kernels and device variables. It is complete before the user's first constructor
// runs, and never changes after that.
#pragma once

#include <vector>

#include "../checker/basics.hpp"
#include "../dialect/definitions.hpp"

namespace gpuless {

// There is one for each __global__ function, so its address is the kernel's identity.
struct KernelInfo {
  const char* name = "";
  int max_threads = 0;            // From __launch_bounds__, or 0.
  std::size_t static_shared = 0;  // In its own body, and not in the functions that it calls.
  std::vector<std::size_t> parameter_sizes;
  void* function = nullptr;  // The device's copy.
  Caller caller = nullptr;
  void* host_function = nullptr;  // What its name means in host code.

  // After `Launch launch(...)`, this is kernel<<<...>>>(arguments...).
  void call(void** arguments) const { caller(function, arguments); }
};

// Null if the function is no kernel.
const KernelInfo* find_kernel(const void* function);

struct SharedVariable {
  const char* name;
  void* (*address)();  // Of the calling host thread's copy.
  std::size_t length;  // 0 for an `extern __shared__` array.
};
const std::vector<SharedVariable>& shared_variables();

// As with nvcc, the name of a __device__ variable means only a stand-in in host code.
struct DeviceVariable {
  const char* name;
  Range on_device;
  Address host_name;
};

// Null unless the address lies in a stand-in.
const DeviceVariable* variable_named_at(Address at);

}  // namespace gpuless
