# Most of a test build's time would go into reading the same headers, so they are precompiled.
# Users' builds and `synclab try` do without, and so show a missing #include.
function(synclab_precompile target)
  set(headers algorithm chrono functional map memory mutex optional set string thread vector ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

synclab_precompile(exercise_gpuless condition_variable deque list unordered_map)
synclab_precompile(contract gtest/gtest.h)
synclab_precompile(lab_common random span benchmark/benchmark.h cuda_runtime.h)
get_directory_property(programs DIRECTORY "${PROJECT_SOURCE_DIR}/labs" BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM programs labs)
foreach(program IN LISTS programs)
  target_precompile_headers(${program} REUSE_FROM lab_common)
endforeach()
