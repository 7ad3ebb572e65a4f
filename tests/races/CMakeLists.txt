# `synclab races` builds its library itself, and test_library.py drives that. These test its logic.
synclab_warnings()
set(library "${PROJECT_SOURCE_DIR}/tools/races/library")
set(logic judge machine_code pages pinned repeats shadow streams tensor_maps work)
list(TRANSFORM logic REPLACE .+ "${library}/\\0.cpp")
foreach(architecture 75 90)
  list(APPEND cubins machine_code_${architecture}.cubin)
  add_custom_command(OUTPUT machine_code_${architecture}.cubin DEPENDS machine_code.cu
    COMMAND "${CMAKE_CUDA_COMPILER}" -ccbin "${CMAKE_CXX_COMPILER}" -cubin -arch=sm_${architecture}
            "${CMAKE_CURRENT_SOURCE_DIR}/machine_code.cu" -o machine_code_${architecture}.cubin
    VERBATIM)
endforeach()
synclab_gtest(races logic_test.cpp machine_code_test.cpp ${logic} ${cubins})
target_include_directories(races PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(races PRIVATE CUBINS="${CMAKE_CURRENT_BINARY_DIR}")

# The rest, for the compiler's warnings and for clang-tidy.
execute_process(OUTPUT_VARIABLE packages OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND "${SYNCLAB_PYTHON}" -c "import sysconfig; print(sysconfig.get_path('purelib'))")
find_path(SYNCLAB_SANITIZER_HEADERS sanitizer_patching.h NO_CACHE
  HINTS "${packages}/nvidia/cu13" "${CUDAToolkit_BIN_DIR}/.." PATH_SUFFIXES compute-sanitizer/include include)
if(SYNCLAB_SANITIZER_HEADERS AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13.0)
  file(GLOB rest CONFIGURE_DEPENDS "${library}/*.cpp" "${library}/../guard/*.cpp" watched_page*.cpp)
  list(REMOVE_ITEM rest ${logic})
  add_library(races_rest OBJECT EXCLUDE_FROM_ALL ${rest} stand_in.cpp scenarios.cpp)
  target_include_directories(races_rest PRIVATE "${PROJECT_SOURCE_DIR}")
  target_include_directories(races_rest SYSTEM PRIVATE "${SYNCLAB_SANITIZER_HEADERS}")
  target_link_libraries(races_rest PRIVATE CUDA::toolkit)
  set_target_properties(races_rest PROPERTIES CXX_STANDARD 17)
  add_dependencies(corpus races_rest)
endif()
