# The waiting library. This folder is a project of its own, and needs neither the labs nor Python.
cmake_minimum_required(VERSION 3.25)
project(synclab_wait VERSION 0.2.0 LANGUAGES CXX)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
find_package(CUDAToolkit 12.0 REQUIRED)

add_library(synclab_wait INTERFACE)
add_library(synclab::wait ALIAS synclab_wait)
set_target_properties(synclab_wait PROPERTIES EXPORT_NAME wait)
target_compile_features(synclab_wait INTERFACE cxx_std_17)
target_include_directories(synclab_wait INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

# Follows the user's CUDA_RUNTIME_LIBRARY, so that no program ends up with two runtimes.
set(runtime "$<UPPER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>")
target_link_libraries(synclab_wait INTERFACE
  "$<$<STREQUAL:${runtime},SHARED>:CUDA::cudart>"
  "$<$<NOT:$<STREQUAL:${runtime},SHARED>>:CUDA::cudart_static>")

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/synclab")
write_basic_package_version_file(synclabConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY include/ TYPE INCLUDE)
install(TARGETS synclab_wait EXPORT synclabTargets)
install(EXPORT synclabTargets NAMESPACE synclab:: DESTINATION "${package_dir}")
install(FILES synclabConfig.cmake "${CMAKE_CURRENT_BINARY_DIR}/synclabConfigVersion.cmake"
        DESTINATION "${package_dir}")
