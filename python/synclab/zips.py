"""Reads the zips that users send: runs, and students' work. Callers set their own limits."""

import lzma
import re
import zipfile
import zlib
from typing import IO

# What zipfile raises for a damaged archive, or for one with a feature that it lacks.
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    ValueError,
    NotImplementedError,
    OSError,
)


class Locked(Exception):
    """The member has a password."""


def is_litter(name: str) -> bool:
    """Whether a file or folder is one that an archiver, or an interrupted run, leaves behind."""
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


def members(archive: zipfile.ZipFile) -> list[tuple[list[str], zipfile.ZipInfo]]:
    """Each file, with the parts of its path. None of those leads out of the archive."""
    found = []
    for member in archive.infolist():
        *folders, name = re.split(r"[/\\]", member.filename)  # PowerShell 5 writes backslashes.
        if name not in ("", ".", ".."):
            found.append(
                ([*(part for part in folders if part not in ("", ".", "..")), name], member)
            )
    return found


def open_file(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise Locked
    return archive.open(member)
