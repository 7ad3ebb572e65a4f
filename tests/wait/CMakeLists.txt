synclab_warnings()

synclab_gtest(policy policy_test.cpp)
synclab_gtest(gpu_wait gpu_wait_test.cpp ALONE)
synclab_gtest(gpu_fault gpu_fault_test.cpp ALONE) # Ruins its CUDA context.
foreach(name IN ITEMS policy gpu_wait gpu_fault)
  target_link_libraries(${name} PRIVATE lab_common synclab::wait)
endforeach()

# The library as C++17, on a stand-in for the few CUDA calls that it makes.
synclab_gtest(waiter waiter_test.cpp)
set_target_properties(waiter PROPERTIES CXX_STANDARD 17)
target_include_directories(waiter PRIVATE "${PROJECT_SOURCE_DIR}/wait/include")
target_link_libraries(waiter PRIVATE CUDA::toolkit)

if(SYNCLAB_CAN_TSAN)
  add_executable(waiter_tsan waiter_test.cpp)
  set_target_properties(waiter_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(waiter_tsan PRIVATE "${PROJECT_SOURCE_DIR}/wait/include")
  target_compile_options(waiter_tsan PRIVATE -fsanitize=thread -g)
  target_link_options(waiter_tsan PRIVATE -fsanitize=thread)
  target_link_libraries(waiter_tsan PRIVATE GTest::gtest_main CUDA::toolkit)
  synclab_test(waiter.ThreadSanitizer COMMAND "${SYNCLAB_SETARCH}" -R $<TARGET_FILE:waiter_tsan>)
else()
  synclab_test(waiter.ThreadSanitizer COMMAND "${CMAKE_COMMAND}" -E echo "no ThreadSanitizer here"
               PROPERTIES SKIP_REGULAR_EXPRESSION "no Thread")
endif()
