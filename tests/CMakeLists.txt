include(Testing.cmake)
set(environment "PYTHONPATH=${SYNCLAB_PYTHONPATH}" "SYNCLAB_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                "CMAKE_COMMAND=${CMAKE_COMMAND}" OPENBLAS_NUM_THREADS=1 # A test has one core.
                PYTHONDONTWRITEBYTECODE=) # Hundreds of commands import the same modules.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test_bin")

add_custom_target(corpus) # The programs that only the corpus preset runs.
if(CMAKE_CUDA_COMPILER)
  add_subdirectory(common)
  add_subdirectory(wait)
  add_subdirectory(exec)
  add_subdirectory(profile)
  add_subdirectory(races)
  add_subdirectory(exercises)
  add_subdirectory(gpuless)
  include(Headers.cmake)
  list(APPEND environment "SYNCLAB_TEST_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
       "EXERCISE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/exercises" "CUDACXX=${CMAKE_CUDA_COMPILER}")
endif()

# pytest shares its tests among the cores itself. pyproject.toml explains the marks.
function(synclab_pytest name)
  synclab_test(${name} ALONE
    COMMAND "${SYNCLAB_PYTHON}" -m pytest -q -rsfE -p no:cacheprovider --durations=15 ${ARGN}
    PROPERTIES WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" TIMEOUT 3000
               SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped, [0-9]+ deselected in ")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()
synclab_pytest(python -n ${cores} --dist loadfile -m "not corpus and not alone")
synclab_pytest(python.gpu -m alone)
synclab_pytest(corpus.python -n ${cores} --dist worksteal -m "corpus and not alone")
