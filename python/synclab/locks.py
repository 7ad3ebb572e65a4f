"""Keeps two synclabs from working in one folder at once."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synclab.errors import BadInput


@contextmanager
def locked(path: Path, patience_s: float) -> Iterator[int]:
    """The descriptor of a lock, which the kernel drops when all who hold that have ended."""
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o666)
    deadline = time.monotonic() + patience_s
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                if time.monotonic() > deadline:
                    folder = path if path.is_dir() else path.parent
                    raise BadInput(f"another synclab is running in {folder}.") from error
                time.sleep(0.01)
                continue
            except OSError:
                pass  # Some cluster file systems have no locks.
            break
        yield descriptor
    finally:
        os.close(descriptor)
