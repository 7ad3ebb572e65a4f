synclab_warnings()

add_executable(00_toy toy_lab.cpp)
synclab_gtest(common common_test.cpp)
synclab_gtest(gpu gpu_common_test.cpp ALONE)
foreach(name IN ITEMS 00_toy common gpu)
  target_link_libraries(${name} PRIVATE lab_common)
endforeach()

# As a reader builds them: with nvcc alone, and none of the project's flags.
file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/labs/*/minimal.cu")
file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/minimal")
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME lab)
  set(program "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/minimal/${lab}")
  add_custom_command(OUTPUT "${program}" DEPENDS "${source}"
                     COMMAND "${CMAKE_CUDA_COMPILER}" "${source}" -o "${program}" VERBATIM)
  list(APPEND programs "${program}")
endforeach()
add_custom_target(minimal_programs ALL DEPENDS ${programs})
