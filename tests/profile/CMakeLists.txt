find_path(SYNCLAB_CUPTI_HEADERS cupti.h
  HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include")
if(NOT SYNCLAB_CUPTI_HEADERS OR CUDAToolkit_VERSION VERSION_LESS 13.0)
  return() # The stand-in is built from CUPTI 13's headers.
endif()

# The stand-in for CUPTI in PLACE, and a program that links it. The other arguments are flags.
function(on_cupti_stand_in name place)
  add_library(${name}_cupti SHARED stand_in.cpp declarations.cpp)
  set_target_properties(${name}_cupti PROPERTIES
    OUTPUT_NAME cupti SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY "${place}")
  target_include_directories(${name}_cupti PRIVATE "${PROJECT_SOURCE_DIR}")
  target_include_directories(${name}_cupti SYSTEM PRIVATE "${SYNCLAB_CUPTI_HEADERS}")
  target_link_libraries(${name}_cupti PRIVATE CUDA::toolkit ${CMAKE_DL_LIBS})
  target_compile_options(${name}_cupti PUBLIC -g ${ARGN})
  target_link_options(${name}_cupti PUBLIC -pthread ${ARGN})
  add_executable(${name} program.cpp)
  target_link_libraries(${name} PRIVATE ${name}_cupti)
endfunction()

add_executable(gpu_graphs gpu_graphs.cu)
on_cupti_stand_in(profiled "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cupti")

if(SYNCLAB_CAN_TSAN)
  set(folder "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cupti_tsan")
  on_cupti_stand_in(profiled_tsan "${folder}" -fsanitize=thread)
  synclab_profiler(synclab_profile_tsan)
  target_compile_options(synclab_profile_tsan PRIVATE -fsanitize=thread -g)
  target_link_options(synclab_profile_tsan PRIVATE -fsanitize=thread)
  set_target_properties(profiled_tsan profiled_tsan_cupti synclab_profile_tsan PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF)
  # Removing the shared counters fails if the library has made no file.
  synclab_test(profiler.ThreadSanitizer
    COMMAND "${SYNCLAB_SETARCH}" -R env "SYNCLAB_PROFILE=${folder}"
            CUDA_INJECTION64_PATH=$<TARGET_FILE:synclab_profile_tsan>
            sh -c "\"$0\" 4 && rm \"$SYNCLAB_PROFILE\"/*.bin" $<TARGET_FILE:profiled_tsan>)
endif()
