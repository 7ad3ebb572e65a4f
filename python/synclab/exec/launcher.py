"""Finds the launcher script, and the environment that it is to add to."""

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


def pairs(text: bytes, separator: bytes) -> dict[bytes, bytes]:
    entries = (entry.partition(b"=") for entry in text.split(separator))
    return {name: value for name, equals, value in entries if name and equals}


def first_environment() -> dict[bytes, bytes]:
    """As synclab got it. Python has changed its own since (LC_CTYPE)."""
    return pairs(Path("/proc/self/environ").read_bytes(), b"\0")
