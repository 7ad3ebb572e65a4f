"""Finds the launcher, the program that loads exec's library into a command."""

from pathlib import Path

from synclab import paths
from synclab.errors import BadInput

LAUNCHER = "synclab-exec"


def launcher() -> Path:
    for folder in paths.program_folders():
        if (folder / LAUNCHER).is_file():
            return folder / LAUNCHER
    raise BadInput(
        "the library of synclab exec is not built. That takes a C++ compiler (on Debian and "
        f"Ubuntu: sudo apt install g++). Then {paths.REBUILD}."
    )
