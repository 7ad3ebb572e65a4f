# Enables CUDA if there is an nvcc, and sets its flags. Without one of CUDA 12 or later,
# CMAKE_CUDA_COMPILER is false and the labs are left out.

include(CheckLanguage)
if(CMAKE_CUDA_COMPILER STREQUAL "NOTFOUND")
  unset(CMAKE_CUDA_COMPILER CACHE) # Look again: it may have been installed since.
endif()
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No working nvcc of CUDA 12 or later was found, so the labs are not built. "
                 "Put the CUDA Toolkit's bin folder on PATH, or set CUDACXX.")
  return()
endif()

execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
if(banner MATCHES "release ([0-9]+\\.[0-9]+)" AND CMAKE_MATCH_1 VERSION_LESS 12.0)
  message(STATUS "${CMAKE_CUDA_COMPILER} is from CUDA ${CMAKE_MATCH_1}, and the labs need 12 or "
                 "later, so they are not built. Put a newer toolkit on PATH, or set CUDACXX.")
  unset(CMAKE_CUDA_COMPILER CACHE)
  set(CMAKE_CUDA_COMPILER NOTFOUND)
  return()
endif()

execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-arch OUTPUT_VARIABLE supported)
string(REGEX MATCH "[0-9]+" oldest "${supported}")
execute_process(COMMAND nvidia-smi --list-gpus OUTPUT_VARIABLE gpus ERROR_QUIET)
string(REGEX MATCH "^GPU" SYNCLAB_HAS_GPU "${gpus}")

# The kernels are tiny, so they are built for every GPU that the toolkit supports. The tests run
# where they are built, and need only one.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(architectures all-major)
  if(SYNCLAB_TESTS AND SYNCLAB_HAS_GPU)
    set(architectures native)
  elseif(SYNCLAB_TESTS)
    set(architectures ${oldest})
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "The GPUs to build for")
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)

# all-major embeds PTX for the newest architecture only, and Jetson's sm_87 cannot run sm_80's
# machine code. With PTX for the oldest too, any GPU's driver can compile the kernels.
if(CMAKE_CUDA_ARCHITECTURES STREQUAL all-major)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CUDA>:--generate-code=arch=compute_${oldest},code=compute_${oldest}>")
endif()

set(CMAKE_CUDA_STANDARD 17) # CMake 3.25.1 knows no CUDA 20.
