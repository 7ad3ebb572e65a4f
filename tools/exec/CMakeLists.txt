# What `synclab exec` loads into a program, and its launcher. They need only a C++17 compiler.
function(synclab_exec_library name)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  file(GLOB sources CONFIGURE_DEPENDS "${here}/*.cpp")
  synclab_guest_library(${name} ${sources})
  target_include_directories(${name} PRIVATE "${here}/../../wait/include")
  set_source_files_properties("${here}/lookup.cpp" PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endfunction()

# A small program that runs wherever the library does, so it needs no libstdc++.
function(synclab_exec_command name source file)
  add_executable(${name} "commands/${source}")
  set_target_properties(${name} PROPERTIES CXX_STANDARD 17 OUTPUT_NAME ${file})
  target_compile_options(${name} PRIVATE -O2 -fno-exceptions -U_GLIBCXX_ASSERTIONS)
  target_link_options(${name} PRIVATE LINKER:--as-needed -static-libgcc)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
endfunction()

synclab_warnings()
synclab_exec_library(synclab_exec)
set_target_properties(synclab_exec PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
synclab_exec_command(synclab_exec_launcher synclab_exec.cpp synclab-exec)
add_dependencies(synclab_exec synclab_exec_launcher)

# In a wheel, this is the `synclab` command. A build folder has cmake/synclab.in in its place.
synclab_exec_command(synclab_command synclab.cpp synclab)
set_target_properties(synclab_command PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

include(GNUInstallDirs)
set(place "${CMAKE_INSTALL_LIBDIR}/synclab")
if(SKBUILD)
  set(place synclab/bin)
endif()
install(TARGETS synclab_exec synclab_exec_launcher DESTINATION "${place}")
