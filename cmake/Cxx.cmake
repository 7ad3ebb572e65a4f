# Enables C++ if there is a compiler. Without one, only the Python side is set up.

include(CheckLanguage)
if(CMAKE_CXX_COMPILER STREQUAL "NOTFOUND")
  unset(CMAKE_CXX_COMPILER CACHE) # Look again: it may have been installed since.
endif()
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

# For the project's own folders to call, so that fetched dependencies keep their own flags.
function(synclab_warnings)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>"
    # Errors name their place, and results travel: keep the user's home path out of __FILE__.
    "$<$<COMPILE_LANGUAGE:CXX>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>")
  set(CMAKE_COMPILE_WARNING_AS_ERROR ${SYNCLAB_WERROR} PARENT_SCOPE)
endfunction()

# A library that is loaded into other people's programs. It must not need libstdc++, or the system's
# would be loaded ahead of a newer one of the program's own. Unwind tables stay, so that a thread can
# still be cancelled or traced.
function(synclab_guest_library name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES
    CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${name} PRIVATE
    -O2 -fno-exceptions -fno-rtti -fno-math-errno -fasynchronous-unwind-tables -U_GLIBCXX_ASSERTIONS)
  target_link_options(${name} PRIVATE LINKER:--as-needed LINKER:-Bsymbolic-functions
    -static-libgcc -pthread)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
endfunction()
