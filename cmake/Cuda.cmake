# Enables C++ and CUDA if there is an nvcc, and sets their flags. Without one of CUDA 12 or later,
# CMAKE_CUDA_COMPILER is false and only the Python side is set up, which needs no compiler.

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
enable_language(CXX)
enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17) # CMake 3.25.1 knows no CUDA 20.

# For the project's own folders to call, so that fetched dependencies keep their own flags.
function(synclab_warnings)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>"
    # Errors name their place, and results travel: keep the user's home path out of __FILE__.
    "$<$<COMPILE_LANGUAGE:CXX>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>")
  set(CMAKE_COMPILE_WARNING_AS_ERROR ${SYNCLAB_WERROR} PARENT_SCOPE)
endfunction()
