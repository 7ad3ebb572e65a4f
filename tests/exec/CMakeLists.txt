synclab_warnings()
set(launcher "${PROJECT_BINARY_DIR}/bin/synclab-exec")
set(folder "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

synclab_gtest(exec_policy policy_test.cpp)
target_include_directories(exec_policy PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/wait/include")

foreach(flavour IN ITEMS static per_thread)
  add_executable(gpu_program_${flavour} gpu_program.cu)
endforeach()
target_compile_options(gpu_program_per_thread PRIVATE --default-stream=per-thread)
set_target_properties(gpu_program_per_thread PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
if(TARGET CUDA::cuda_driver)
  add_executable(gpu_driver_program gpu_driver_program.cpp)
  target_link_libraries(gpu_driver_program PRIVATE CUDA::cuda_driver)
  set_target_properties(gpu_driver_program PROPERTIES SKIP_BUILD_RPATH ON) # It leads to the stub.
endif()

if(CUDAToolkit_VERSION VERSION_LESS 13.0)
  return() # The stand-in and the list of calls are checked against CUDA 13's header.
endif()

# The stand-in driver in PLACE, and a test program that links it. The other arguments are flags.
function(on_stand_in name place)
  add_library(${name}_driver SHARED stand_in.cpp)
  set_target_properties(${name}_driver PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${place}")
  target_link_libraries(${name}_driver PUBLIC CUDA::toolkit)
  target_compile_options(${name}_driver PUBLIC ${ARGN})
  target_link_options(${name}_driver PUBLIC ${ARGN} PRIVATE LINKER:-Bsymbolic-functions)
  add_executable(${name} exec_test.cpp declarations_test.cpp)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${name}_driver GTest::gtest_main ${CMAKE_DL_LIBS})
endfunction()

on_stand_in(exec_test "${folder}/stand_in")
set(start "${CMAKE_COMMAND}" -E env "LD_LIBRARY_PATH=${folder}/stand_in" "${launcher}")
set(only $<TARGET_FILE:exec_test> --gtest_filter)
synclab_test(exec.adaptive COMMAND ${start} ${only}=Exec.*)
synclab_test(exec.slow_polling COMMAND ${start} --slow-polling ${only}=SlowPolling.*)
synclab_test(exec.launches_block COMMAND ${start} env CUDA_LAUNCH_BLOCKING=1 ${only}=LaunchesBlock.*)
synclab_test(exec.no_keys COMMAND ${start} ${only}=NoKeys.*)
foreach(mode IN ITEMS blocking spin yield)
  synclab_test(exec.${mode} COMMAND ${start} --wait ${mode} ${only}=Forced.*)
endforeach()

if(SYNCLAB_CAN_TSAN)
  on_stand_in(exec_test_tsan "${folder}/tsan" -fsanitize=thread -g)
  synclab_exec_library(synclab_exec_tsan)
  target_compile_options(synclab_exec_tsan PRIVATE -fsanitize=thread -g)
  target_link_options(synclab_exec_tsan PRIVATE -fsanitize=thread)
  set_target_properties(exec_test_tsan exec_test_tsan_driver synclab_exec_tsan PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF)
  synclab_test(exec.ThreadSanitizer
    COMMAND "${SYNCLAB_SETARCH}" -R env "LD_LIBRARY_PATH=${folder}/tsan"
            LD_PRELOAD=$<TARGET_FILE:synclab_exec_tsan> $<TARGET_FILE:exec_test_tsan> --gtest_filter=Exec.*)
endif()
