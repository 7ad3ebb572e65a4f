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

# The kernels are tiny, so build them for every GPU that the toolkit supports. "native" would fail
# on a machine without one.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "The GPUs to build for")
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)

set(CMAKE_CUDA_STANDARD 17) # CMake 3.25.1 knows no CUDA 20.
