synclab_warnings()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_FLAGS_RELEASE "") # As the exercises are graded, and much quicker to build.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test_bin/exercises")
set(exercises "${PROJECT_SOURCE_DIR}/exercises")
add_subdirectory("${exercises}" course EXCLUDE_FROM_ALL)

# Each starter is built there. Here come the solutions, the other right answers and the cheats.
file(GLOB solutions CONFIGURE_DEPENDS RELATIVE "${exercises}" "${exercises}/*/instructor/solution.*")
foreach(solution IN LISTS solutions)
  string(REGEX MATCH "^[^/]+" exercise "${solution}")
  add_answer(${exercise}_solution ${exercise} "${exercises}/${solution}")
endforeach()
if(NOT SYNCLAB_HAS_GPU)
  set_property(GLOBAL PROPERTY exercise_runtimes gpuless) # The others could not run.
endif()
file(GLOB answers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/answers" answers/*/*.cpp)
foreach(answer IN LISTS answers)
  cmake_path(GET answer PARENT_PATH exercise)
  cmake_path(GET answer STEM name)
  add_answer(${exercise}_${name} ${exercise} answers/${answer})
endforeach()
add_answer(unruly 01_timer unruly_answer.cpp)

get_directory_property(here BUILDSYSTEM_TARGETS)
get_directory_property(there DIRECTORY "${exercises}" BUILDSYSTEM_TARGETS)
set_target_properties(${here} PROPERTIES EXCLUDE_FROM_ALL ON)
add_dependencies(corpus ${here} ${there})
add_custom_target(protocol_programs ALL) # Those of test_protocol.py.
add_dependencies(protocol_programs 01_timer_gpuless 01_timer_solution_gpuless unruly_gpuless
                 03_pageable_copy_cheat_nothing_gpuless)

set(tally "${SYNCLAB_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/tally.py" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
synclab_test(corpus.answers.gpu-less COMMAND ${tally} --runtime gpu-less --jobs 3)
if(SYNCLAB_HAS_GPU)
  synclab_test(corpus.answers.gpu ALONE COMMAND ${tally} --runtime gpu --jobs 3
               PROPERTIES SKIP_RETURN_CODE 77)
endif()

# clang-tidy reads a file once for each program that has it, and the two runtimes' are the same.
foreach(target IN LISTS here there)
  string(REGEX REPLACE "less$" "" twin ${target})
  if(target MATCHES "^[0-9].*_gpuless$" AND TARGET ${twin})
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()

add_custom_target(exercise_tests) # Everything above, without the labs.
add_dependencies(exercise_tests ${here} ${there})
