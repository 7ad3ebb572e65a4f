# One suite of tests, linked with the GPU-less runtime and with the real one.
synclab_warnings()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_FLAGS_RELEASE "")

# `synclab try` compiles these itself. Here they get warnings, and commands for clang-tidy.
file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tools/gpuless/program/*.cpp")
add_library(gpuless_program OBJECT ${sources})
target_link_libraries(gpuless_program PRIVATE exercise_headers)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_library(contract OBJECT contract_fixture.cpp ${sources})
target_link_libraries(contract PUBLIC exercise_harness GTest::gtest)
foreach(runtime IN ITEMS gpuless gpu)
  add_executable(contract_${runtime})
  # GoogleTest's main comes first, so the harness's is left in its archive.
  target_link_libraries(contract_${runtime} PRIVATE GTest::gtest_main contract exercise_${runtime})
  add_dependencies(exercise_tests contract_${runtime})
endforeach()
synclab_test(exercises.contract.gpu-less COMMAND contract_gpuless)
synclab_test(exercises.contract.gpu ALONE COMMAND contract_gpu
             PROPERTIES SKIP_REGULAR_EXPRESSION "no usable GPU")
