"""The folder for a run's results, which no other run may write to."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from synclab.errors import BadInput

COUNTERS = ".synclab-counters"  # Where the library writes, in each of the program's processes.


def new_folder(parent: Path) -> Path:
    stamp = time.strftime("%Y-%m-%d_%H%M%S")
    parent.mkdir(exist_ok=True)
    for number in count(1):
        folder = parent / (stamp if number == 1 else f"{stamp}_{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


@contextmanager
def claimed(out: Path | None, parent: Path, what: str) -> Iterator[Path]:
    """Gives a new or empty folder to this run alone, and leaves none if nothing was stored.

    The claim is the making of COUNTERS. Of several ranks only one can make it, also on a cluster's
    file system, where a lock may hold for one node only.
    """
    was_there = bool(out and out.exists())
    folder = (out or new_folder(parent)).resolve()
    taken = BadInput(
        f"{out} is not empty, and {what} never overwrites another. Nothing was run. Choose "
        "another --out, with one for each rank of a job, or leave it out to get a new folder."
    )
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise taken
    try:
        (folder / COUNTERS).mkdir()
    except FileExistsError as error:
        raise taken from error
    try:
        if any(path.name != COUNTERS for path in folder.iterdir()):
            raise taken  # Another run has ended since the first look.
        yield folder
    finally:
        shutil.rmtree(folder / COUNTERS, ignore_errors=True)
        if not was_there:
            with suppress(OSError):
                folder.rmdir()
