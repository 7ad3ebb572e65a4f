# How tests share the machine. The preset allows many at once, and each takes one of the cores here.
# Those that need the GPU to themselves, or judge whether a thread sleeps, run ALONE.
include(ProcessorCount)
ProcessorCount(cores)
if(cores EQUAL 0)
  set(cores 1)
endif()
set(CTEST_RESOURCE_SPEC_FILE "${PROJECT_BINARY_DIR}/cores.json" CACHE INTERNAL "")
file(WRITE "${CTEST_RESOURCE_SPEC_FILE}" "{\"version\": {\"major\": 1, \"minor\": 0}, "
     "\"local\": [{\"cores\": [{\"id\": \"0\", \"slots\": ${cores}}]}]}")

# synclab_test(NAME [ALONE] COMMAND ... [PROPERTIES ...])
function(synclab_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test ALONE "" "COMMAND;PROPERTIES")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES
    RESOURCE_GROUPS cores:1 RUN_SERIAL ${test_ALONE} ${test_PROPERTIES})
endfunction()

# synclab_gtest(NAME SOURCE... [ALONE])
function(synclab_gtest name)
  cmake_parse_arguments(PARSE_ARGV 1 test ALONE "" "")
  add_executable(${name} ${test_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  gtest_discover_tests(${name} TEST_PREFIX "${name}." DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 120 RESOURCE_GROUPS cores:1 RUN_SERIAL ${test_ALONE})
endfunction()

if(CMAKE_CUDA_COMPILER)
  include(GoogleTest)
  # An older ThreadSanitizer crashes on newer kernels, unless addresses are not random.
  find_program(SYNCLAB_SETARCH setarch)
  include(CheckCXXSourceCompiles)
  block()
    set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
    check_cxx_source_compiles("int main() {}" SYNCLAB_HAS_TSAN)
  endblock()
  execute_process(COMMAND "${SYNCLAB_SETARCH}" -R true RESULT_VARIABLE refused ERROR_QUIET)
  if(SYNCLAB_HAS_TSAN AND NOT refused)
    set(SYNCLAB_CAN_TSAN ON)
  endif()
endif()
