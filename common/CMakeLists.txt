synclab_warnings()

set(SYNCLAB_COMMIT unknown)
find_package(Git QUIET)
if(GIT_FOUND AND EXISTS "${PROJECT_SOURCE_DIR}/.git")
  execute_process(
    COMMAND "${GIT_EXECUTABLE}" describe --always --dirty --exclude=* --abbrev=12
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    OUTPUT_VARIABLE described OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(described)
    set(SYNCLAB_COMMIT "${described}")
  endif()
endif()
set(SYNCLAB_COMPILERS
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, nvcc ${CMAKE_CUDA_COMPILER_VERSION}")
configure_file(build_info.hpp.in build_info.hpp)

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu)
add_library(lab_common STATIC ${sources})
target_include_directories(lab_common PUBLIC "${PROJECT_SOURCE_DIR}" PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(lab_common PUBLIC benchmark::benchmark CUDA::cudart_static ${CMAKE_DL_LIBS})
