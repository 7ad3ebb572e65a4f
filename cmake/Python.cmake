# Finds a Python that has the package's dependencies, and writes the `synclab` command.
# If the user's Python lacks them, they go into a virtual environment under build/.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# pyproject.toml has the one list of what is needed.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
set(requirements "${PROJECT_SOURCE_DIR}/cmake/requirements.py")
set(wanted "${PROJECT_SOURCE_DIR}/pyproject.toml")
if(SYNCLAB_TESTS)
  list(APPEND wanted test)
endif()

function(synclab_has_requirements python result)
  execute_process(
    COMMAND "${python}" "${requirements}" check ${wanted}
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
  message(STATUS "Installing the Python packages into ${venv}")
  execute_process(COMMAND "${Python3_EXECUTABLE}" -m venv "${venv}" RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Python cannot make a virtual environment. "
                        "On Debian and Ubuntu, install python3-venv.")
  endif()
  execute_process(COMMAND "${SYNCLAB_PYTHON}" "${requirements}" install ${wanted}
                  RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "pip could not install the packages above. Without a network, install "
                        "them for ${Python3_EXECUTABLE} by other means, and run this again.")
  endif()
endif()

set(SYNCLAB_PYTHONPATH "${PROJECT_SOURCE_DIR}/python")
set(SYNCLAB_COMMAND "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/synclab")
configure_file(cmake/synclab.in "${SYNCLAB_COMMAND}" @ONLY
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
