"""Makes the tree that stands for / in a confined run.

tools/gpuless/program/private_files.cpp describes it, and extends it as the program needs.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

# A command that the program runs can change only what has been copied.
COPIED_MIB = 64
COPIED_FILES = 5000


def hold_places(real: Path, root: Path) -> list[Path]:
    """Makes a folder's counterpart, with a placeholder for each entry. Returns those entries."""
    folder, entries = root / real.relative_to("/"), []
    if folder.is_symlink():
        folder.unlink()
    folder.mkdir(exist_ok=True)
    with suppress(PermissionError), os.scandir(real) as listed:
        for entry in listed:
            with suppress(FileNotFoundError):
                target = Path(entry).readlink() if entry.is_symlink() else f"/.{entry.path}"
                (folder / entry.name).symlink_to(target)
                entries += [] if entry.is_symlink() else [Path(entry)]
    return entries


def make_private_root(root: Path, scratch: Path) -> Path:
    """Returns the current folder's counterpart, with copies of the files nearest to its top."""
    home = Path.cwd()
    for folder in reversed(home.parents):
        hold_places(folder, root)
    entries, room = hold_places(home, root), COPIED_MIB << 20
    for count, entry in enumerate(entries):
        if count == COPIED_FILES:
            break
        copy = root / entry.relative_to("/")
        with suppress(PermissionError, FileNotFoundError):
            if entry == scratch or entry.is_mount() or not os.access(entry, os.R_OK):
                continue
            if entry.is_dir() and len(entries) < COPIED_FILES:
                entries += hold_places(entry, root)
            elif entry.is_file() and (size := entry.stat().st_size) <= room:
                room -= size
                copy.unlink()
                shutil.copy2(entry, copy)
    return root / home.relative_to("/")
