# Every folder NN_name is a program of that name, made of all its sources but minimal.cu.
synclab_warnings()
add_custom_target(labs)

# The installed labs bring their own Google Benchmark, so the tree can be moved.
include(GNUInstallDirs)
set(private_libraries "${CMAKE_INSTALL_LIBDIR}/synclab")
file(RELATIVE_PATH from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/synclab")
list(PREPEND CMAKE_INSTALL_RPATH "$ORIGIN/${from_bin}")
get_target_property(kind benchmark::benchmark TYPE)
if(kind STREQUAL SHARED_LIBRARY)
  install(FILES $<TARGET_FILE:benchmark::benchmark> DESTINATION "${private_libraries}"
          RENAME $<TARGET_SONAME_FILE_NAME:benchmark::benchmark>)
endif()

file(GLOB mains CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "[0-9][0-9]_*/main.cpp")
foreach(main IN LISTS mains)
  cmake_path(GET main PARENT_PATH lab)
  file(GLOB sources CONFIGURE_DEPENDS "${lab}/*.cpp" "${lab}/*.cu")
  list(FILTER sources EXCLUDE REGEX "/minimal\\.cu$")
  add_executable(${lab} ${sources})
  target_link_libraries(${lab} PRIVATE lab_common synclab::wait ${CMAKE_DL_LIBS})
  add_dependencies(labs ${lab})
  install(TARGETS ${lab})
endforeach()
