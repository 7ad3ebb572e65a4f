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
