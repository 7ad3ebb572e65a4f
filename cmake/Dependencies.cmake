# Uses an installed Google Benchmark and GoogleTest, or else downloads a pinned release.

include(FetchContent)
set(SYNCLAB_BENCHMARK_URL https://github.com/google/benchmark/archive/refs/tags/v1.9.1.tar.gz
    CACHE STRING "Google Benchmark 1.9.1's archive: an address, or a file")

find_package(benchmark 1.7.1 QUIET)
if(NOT benchmark_FOUND)
  set(BENCHMARK_ENABLE_TESTING OFF CACHE BOOL "")
  set(BENCHMARK_ENABLE_INSTALL OFF CACHE BOOL "")
  set(BENCHMARK_ENABLE_WERROR OFF CACHE BOOL "")
  FetchContent_Declare(benchmark
    URL "${SYNCLAB_BENCHMARK_URL}"
    URL_HASH SHA256=32131c08ee31eeff2c8968d7e874f3cb648034377dfc32a4c377fa8796d84981
    SYSTEM)
  FetchContent_MakeAvailable(benchmark)
endif()

if(SYNCLAB_TESTS)
  find_package(GTest 1.11 QUIET)
  if(NOT TARGET GTest::gtest_main)
    set(INSTALL_GTEST OFF CACHE BOOL "")
    FetchContent_Declare(googletest
      URL https://github.com/google/googletest/archive/refs/tags/v1.16.0.tar.gz
      URL_HASH SHA256=78c676fc63881529bf97bf9d45948d905a66833fbfa5318ea2cd7478cb98f399
      SYSTEM)
    FetchContent_MakeAvailable(googletest)
  endif()
endif()
