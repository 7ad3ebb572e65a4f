# What `synclab profile` loads into a program. It needs only a C++17 compiler.
function(synclab_profiler name)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.cpp"
       "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../shared/*_stack.cpp")
  synclab_guest_library(${name} ${sources})
  target_link_options(${name} PRIVATE LINKER:-z,nodelete) # Its thread outlives a dlclose.
endfunction()

synclab_warnings()
synclab_profiler(synclab_profile)
set_target_properties(synclab_profile PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
if(SKBUILD)
  install(TARGETS synclab_profile DESTINATION synclab/bin)
endif()
