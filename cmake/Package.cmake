# The `synclab` command notes the ignored signals, which Python would forget, and runs synclab-python.
if(TARGET synclab_command)
  install(TARGETS synclab_command DESTINATION "${SKBUILD_SCRIPTS_DIR}")
else() # With no compiler there is no exec, and nothing to note.
  file(WRITE "${PROJECT_BINARY_DIR}/synclab" "#!python\n")
  file(READ python/synclab/__main__.py script)
  file(APPEND "${PROJECT_BINARY_DIR}/synclab" "${script}")
  install(PROGRAMS "${PROJECT_BINARY_DIR}/synclab" DESTINATION "${SKBUILD_SCRIPTS_DIR}")
endif()

# What the package reads, which pip installs under synclab/share. An editable install reads the
# checkout's own files.
if(SKBUILD_STATE STREQUAL editable)
  return()
endif()

set(litter PATTERN __pycache__ EXCLUDE PATTERN .mypy_cache EXCLUDE)
install(DIRECTORY benchmarks labs plots common docs examples exercises recipes slurm tools wait
        DESTINATION synclab/share ${litter})
install(DIRECTORY recorded DESTINATION synclab/share
        REGEX "/(figures|traces|lessons|slides|index\\.html|results\\.csv)$" EXCLUDE)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION synclab/share)
