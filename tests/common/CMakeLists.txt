synclab_warnings()

add_executable(00_toy toy_lab.cpp)
synclab_gtest(common common_test.cpp)
synclab_gtest(gpu gpu_common_test.cpp ALONE)
foreach(name IN ITEMS 00_toy common gpu)
  target_link_libraries(${name} PRIVATE lab_common)
endforeach()
