synclab_warnings()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_FLAGS_RELEASE "") # As the exercises are graded, and much quicker to build.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test_bin/exercises")
set(exercises "${PROJECT_SOURCE_DIR}/exercises")
add_subdirectory("${exercises}" course)

# Each starter is built there. Here come the solutions, the other right answers and the cheats.
file(GLOB answers CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/answers" answers/*/*.cpp)
foreach(answer IN LISTS answers)
  cmake_path(GET answer PARENT_PATH exercise)
  cmake_path(GET answer STEM name)
  add_answer(${exercise}_${name} ${exercise} answers/${answer})
  if(NOT TARGET ${exercise}_solution_gpuless)
    add_answer(${exercise}_solution ${exercise} "${exercises}/${exercise}/instructor/solution.cpp")
  endif()
endforeach()
# Those with kernels are built only with nvcc here. tests/course judges them.
file(GLOB solutions CONFIGURE_DEPENDS RELATIVE "${exercises}" "${exercises}/*/instructor/solution.cu")
foreach(solution IN LISTS solutions)
  string(REGEX MATCH "^[^/]+" exercise "${solution}")
  add_answer(${exercise}_solution ${exercise} "${exercises}/${solution}")
endforeach()
add_answer(unruly 01_timer unruly_answer.cpp)

set(tally "${SYNCLAB_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/tally.py" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
synclab_test(exercises.answers.gpu-less COMMAND ${tally} --runtime gpu-less --jobs 3)
synclab_test(exercises.answers.gpu ALONE COMMAND ${tally} --runtime gpu --jobs 3
             PROPERTIES SKIP_RETURN_CODE 77)

# Everything above, without the labs.
get_directory_property(here BUILDSYSTEM_TARGETS)
get_directory_property(there DIRECTORY "${exercises}" BUILDSYSTEM_TARGETS)
add_custom_target(exercise_tests)
add_dependencies(exercise_tests ${here} ${there})

# clang-tidy reads a file once for each program that has it, and the two runtimes' are the same.
foreach(target IN LISTS here there)
  string(REGEX REPLACE "less$" "" twin ${target})
  if(target MATCHES "^[0-9].*_gpuless$" AND TARGET ${twin})
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()
