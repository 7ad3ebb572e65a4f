# Finds a Python that has the package's dependencies, and writes the `synclab` command.
# If the user's Python lacks them, they go into a virtual environment under build/.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# pyproject.toml has the one list of what is needed.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
set(lists dependencies)
if(SYNCLAB_TESTS)
  list(APPEND lists test)
endif()
set(requirements "")
foreach(key IN LISTS lists)
  file(STRINGS "${PROJECT_SOURCE_DIR}/pyproject.toml" line REGEX "^${key} = ")
  string(REGEX MATCHALL "[a-z0-9]+>=[0-9.]+" found "${line}")
  list(APPEND requirements ${found})
endforeach()

function(synclab_has_requirements python result)
  execute_process(
    COMMAND "${python}" "${PROJECT_SOURCE_DIR}/cmake/has_requirements.py" ${requirements}
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${status}" 0 satisfied)
  set(${result} ${satisfied} PARENT_SCOPE)
endfunction()

set(SYNCLAB_PYTHON "${Python3_EXECUTABLE}")
synclab_has_requirements("${SYNCLAB_PYTHON}" ready)
if(NOT ready)
  set(venv "${PROJECT_SOURCE_DIR}/build/venv")
  set(SYNCLAB_PYTHON "${venv}/bin/python")
  synclab_has_requirements("${SYNCLAB_PYTHON}" ready)
endif()
if(NOT ready)
  list(JOIN requirements " " wanted)
  message(STATUS "Installing ${wanted} into ${venv}")
  execute_process(COMMAND "${Python3_EXECUTABLE}" -m venv "${venv}" RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Python cannot make a virtual environment. "
                        "On Debian and Ubuntu, install python3-venv.")
  endif()
  execute_process(COMMAND "${SYNCLAB_PYTHON}" -m pip install --quiet ${requirements}
                  RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not install ${wanted}. Without a network, install them for "
                        "${Python3_EXECUTABLE} by other means, and run this again.")
  endif()
endif()

# The folder plots/ is the package `synclab`. A link gives it that name without installing it.
set(SYNCLAB_PYTHONPATH "${PROJECT_BINARY_DIR}/python")
file(MAKE_DIRECTORY "${SYNCLAB_PYTHONPATH}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/plots" "${SYNCLAB_PYTHONPATH}/synclab" SYMBOLIC)

set(SYNCLAB_COMMAND "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/synclab")
configure_file(cmake/synclab.in "${SYNCLAB_COMMAND}" @ONLY
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
