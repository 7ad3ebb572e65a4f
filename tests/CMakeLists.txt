include(Testing.cmake)
set(environment "PYTHONPATH=${SYNCLAB_PYTHONPATH}" "SYNCLAB_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                "CMAKE_COMMAND=${CMAKE_COMMAND}" OPENBLAS_NUM_THREADS=1) # A test has one core.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test_bin")

if(CMAKE_CUDA_COMPILER)
  add_subdirectory(common)
  add_subdirectory(wait)
  add_subdirectory(exec)
  add_subdirectory(profile)
  add_subdirectory(exercises)
  add_subdirectory(gpuless)
  list(APPEND environment "SYNCLAB_TEST_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
       "EXERCISE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/exercises" "CUDACXX=${CMAKE_CUDA_COMPILER}")
endif()

# A CTest test for each Python file. One whose tests were all skipped is reported as skipped.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
list(FILTER files EXCLUDE REGEX "^install/") # Those need a network, and .ci/run runs them.
if(NOT CMAKE_CUDA_COMPILER)
  list(FILTER files EXCLUDE REGEX "^exercises/")
endif()
foreach(file IN LISTS files)
  string(REGEX REPLACE "test_|\\.py$" "" name "${file}")
  string(REPLACE "/" "." name "${name}")
  set(alone "")
  # Two of those spend their time in the compiler, and ask the GPU only for results.
  if(file MATCHES test_gpu AND NOT file MATCHES "test_gpu_(try|runtime)")
    set(alone ALONE)
  endif()
  set(shards 1)
  foreach(shard RANGE 1 ${shards})
    set(part ${name})
    if(shards GREATER 1)
      set(part ${name}.${shard})
    endif()
    synclab_test(${part} ${alone}
      COMMAND "${SYNCLAB_PYTHON}" -m pytest -q -rs -p no:cacheprovider "tests/${file}"
      PROPERTIES WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
    set_tests_properties(${part} PROPERTIES ENVIRONMENT "${environment}")
    if(alone)
      set_tests_properties(${part} PROPERTIES COST 1000)
    elseif(file MATCHES "/test_(run|compare|report|new_lab|released|other_machines)\\.py")
      set_tests_properties(${part} PROPERTIES COST 100) # The longest start first.
    endif()
  endforeach()
endforeach()
