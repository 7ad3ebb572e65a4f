synclab_warnings()
include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test_bin")

add_executable(00_toy toy_lab.cpp)
target_link_libraries(00_toy PRIVATE lab_common)

function(synclab_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  gtest_discover_tests(${name} TEST_PREFIX "${name}." DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 120 RESOURCE_LOCK gpu)
endfunction()

synclab_test(common common_test.cpp)
synclab_test(policy policy_test.cpp)
synclab_test(gpu gpu_common_test.cpp gpu_wait_test.cpp)
synclab_test(gpu_fault gpu_fault_test.cpp) # Ruins its CUDA context, so it has a program to itself.
foreach(name IN ITEMS common policy gpu gpu_fault)
  target_link_libraries(${name} PRIVATE lab_common synclab::wait)
endforeach()

# The library as C++17, on a stand-in for the few CUDA calls that it makes.
synclab_test(waiter waiter_test.cpp)
set_target_properties(waiter PROPERTIES CXX_STANDARD 17)
target_include_directories(waiter PRIVATE "${PROJECT_SOURCE_DIR}/wait/include")
target_link_libraries(waiter PRIVATE CUDA::toolkit)

# The same under ThreadSanitizer. Older ones crash on newer kernels unless addresses are not random.
set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
find_program(SYNCLAB_SETARCH setarch)
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("int main() {}" SYNCLAB_HAS_TSAN)
if(SYNCLAB_HAS_TSAN AND SYNCLAB_SETARCH)
  execute_process(COMMAND "${SYNCLAB_SETARCH}" -R true RESULT_VARIABLE refused ERROR_QUIET)
endif()
if(SYNCLAB_HAS_TSAN AND SYNCLAB_SETARCH AND NOT refused)
  add_executable(waiter_tsan waiter_test.cpp)
  set_target_properties(waiter_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(waiter_tsan PRIVATE "${PROJECT_SOURCE_DIR}/wait/include")
  target_compile_options(waiter_tsan PRIVATE -fsanitize=thread -g)
  target_link_options(waiter_tsan PRIVATE -fsanitize=thread)
  target_link_libraries(waiter_tsan PRIVATE GTest::gtest_main CUDA::toolkit)
  add_test(NAME waiter.ThreadSanitizer COMMAND "${SYNCLAB_SETARCH}" -R $<TARGET_FILE:waiter_tsan>)
else()
  add_test(NAME waiter.ThreadSanitizer COMMAND "${CMAKE_COMMAND}" -E echo "no ThreadSanitizer here")
  set_tests_properties(waiter.ThreadSanitizer PROPERTIES SKIP_REGULAR_EXPRESSION "no Thread")
endif()
