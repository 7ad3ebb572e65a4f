# What `synclab exec` loads into a program, and its launcher. It needs only a C++17 compiler.
function(synclab_preload name)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  file(GLOB sources CONFIGURE_DEPENDS "${here}/*.cpp")
  synclab_guest_library(${name} ${sources})
  target_include_directories(${name} PRIVATE "${here}/../../wait/include")
  set_source_files_properties("${here}/lookup.cpp" PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endfunction()

synclab_warnings()
synclab_preload(synclab_exec)
set_target_properties(synclab_exec PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
configure_file(synclab-exec "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/synclab-exec" COPYONLY)

include(GNUInstallDirs)
set(place "${CMAKE_INSTALL_LIBDIR}/synclab")
if(SKBUILD)
  set(place synclab/bin)
endif()
install(TARGETS synclab_exec DESTINATION "${place}")
install(PROGRAMS synclab-exec DESTINATION "${place}")
