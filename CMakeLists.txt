cmake_minimum_required(VERSION 3.25)
project(synclab VERSION 0.2.0 LANGUAGES NONE)

# Another project that fetches this one wants the library, and nothing else.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_subdirectory(wait)
  return()
endif()

option(SYNCLAB_TESTS "Build the tests" OFF)
option(SYNCLAB_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Cxx.cmake)
include(cmake/Cuda.cmake)

if(cxx_std_17 IN_LIST CMAKE_CXX_COMPILE_FEATURES)
  add_subdirectory(tools/exec)
  add_subdirectory(tools/profile)
endif()

if(CMAKE_CUDA_COMPILER)
  include(cmake/Dependencies.cmake)
  if(SKBUILD)
    set(CMAKE_INSTALL_BINDIR synclab/bin)
    set(CMAKE_INSTALL_LIBDIR synclab/lib)
    add_subdirectory(wait EXCLUDE_FROM_ALL) # A wheel has its sources, and no CMake package.
  else()
    add_subdirectory(wait)
  endif()
  add_subdirectory(common)
  add_subdirectory(labs)
endif()

if(SKBUILD)
  include(cmake/Package.cmake)
  return()
endif()
include(cmake/Python.cmake)

add_custom_target(figures
  COMMAND "${SYNCLAB_COMMAND}" run --or-recorded
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)
if(TARGET synclab_exec)
  add_dependencies(figures synclab_exec synclab_profile)
endif()
if(TARGET labs)
  add_dependencies(labs synclab_exec)
  add_dependencies(figures labs)
endif()

set(python "${CMAKE_COMMAND}" -E env "PYTHONPATH=${SYNCLAB_PYTHONPATH}:${PROJECT_SOURCE_DIR}/benchmarks"
           "${SYNCLAB_PYTHON}")
add_custom_target(docs COMMAND ${python} "${PROJECT_SOURCE_DIR}/docs/generator/update_docs.py" VERBATIM)
function(synclab_benchmark name script)
  add_custom_target(benchmark_${name}
    COMMAND ${python} "${PROJECT_SOURCE_DIR}/benchmarks/${script}" USES_TERMINAL VERBATIM)
endfunction()
synclab_benchmark(reports report/time_reports.py)
synclab_benchmark(grading grade/grade_classes.py)
synclab_benchmark(resume grade/kill_and_resume.py)
synclab_benchmark(try try/time_try.py)

if(SYNCLAB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
