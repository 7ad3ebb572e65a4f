# Every folder NN_name is a program of that name, made of all its sources but minimal.cu.
synclab_warnings()
add_custom_target(labs)

file(GLOB mains CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "[0-9][0-9]_*/main.cpp")
foreach(main IN LISTS mains)
  cmake_path(GET main PARENT_PATH lab)
  file(GLOB sources CONFIGURE_DEPENDS "${lab}/*.cpp" "${lab}/*.cu")
  list(FILTER sources EXCLUDE REGEX "/minimal\\.cu$")
  add_executable(${lab} ${sources})
  target_link_libraries(${lab} PRIVATE lab_common synclab::wait)
  add_dependencies(labs ${lab})
endforeach()
