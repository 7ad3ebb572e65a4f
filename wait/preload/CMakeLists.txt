# What `synclab exec` loads into a program, and its launcher. It needs only a C++17 compiler.
function(synclab_preload name)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  file(GLOB sources CONFIGURE_DEPENDS "${here}/*.cpp")
  add_library(${name} MODULE ${sources})
  target_include_directories(${name} PRIVATE "${here}/../include")
  set_target_properties(${name} PROPERTIES
    CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # It must not need libstdc++, or the system's would be loaded ahead of a newer one of the
  # program's own. Unwind tables stay, so that a thread can still be cancelled or traced.
  target_compile_options(${name} PRIVATE
    -O2 -fno-exceptions -fno-rtti -fno-math-errno -fasynchronous-unwind-tables -U_GLIBCXX_ASSERTIONS)
  set_source_files_properties("${here}/lookup.cpp" PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
  target_link_options(${name} PRIVATE LINKER:--as-needed LINKER:-Bsymbolic-functions
    -static-libgcc -pthread)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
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
