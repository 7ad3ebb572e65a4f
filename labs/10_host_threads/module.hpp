// Loads a module by hand, as a library does that compiles its kernels while it runs.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include "common/error.hpp"

namespace lab {

// The runtime has such calls only from CUDA 12.8 on, and the labs do not link the driver.
inline void load_and_unload_module() {
#define DRIVER(name) reinterpret_cast<decltype(&(name))>(dlsym(driver, #name))
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  const char* code = ".version 6.0\n.target sm_50\n.address_size 64\n.entry nothing() { ret; }";
  CUmodule module{};
  CUfunction kernel{};
  if (DRIVER(cuModuleLoadData)(&module, code) != CUDA_SUCCESS) {
    throw Skip("this driver does not compile PTX");
  }
  require(DRIVER(cuModuleGetFunction)(&kernel, module, "nothing") == CUDA_SUCCESS &&
              DRIVER(cuModuleUnload)(module) == CUDA_SUCCESS,
          "the driver refused a module that it had loaded");
#undef DRIVER
}

}  // namespace lab
