# Uses an installed Google Benchmark and GoogleTest, or else downloads a pinned release.

include(FetchContent)

find_package(benchmark 1.7.1 QUIET)
if(NOT benchmark_FOUND)
  set(BENCHMARK_ENABLE_TESTING OFF CACHE BOOL "")
  set(BENCHMARK_ENABLE_INSTALL OFF CACHE BOOL "")
  set(BENCHMARK_ENABLE_WERROR OFF CACHE BOOL "")
  FetchContent_Declare(benchmark
    URL https://github.com/google/benchmark/archive/refs/tags/v1.8.3.tar.gz
    SYSTEM)
  FetchContent_MakeAvailable(benchmark)
endif()

if(SYNCLAB_TESTS)
  find_package(GTest 1.11 QUIET)
  if(NOT TARGET GTest::gtest_main)
    set(INSTALL_GTEST OFF CACHE BOOL "")
    FetchContent_Declare(googletest
      URL https://github.com/google/googletest/archive/refs/tags/v1.14.0.tar.gz
      SYSTEM)
    FetchContent_MakeAvailable(googletest)
  endif()
endif()
