include(CMakeFindDependencyMacro)
find_dependency(CUDAToolkit 12.0)
include("${CMAKE_CURRENT_LIST_DIR}/synclabTargets.cmake")
