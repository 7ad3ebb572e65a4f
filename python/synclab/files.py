"""Writes files so that nothing is lost: not to a kill or a full disk, and none of the user's."""

import csv
import fcntl
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from synclab.errors import BadInput


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which replaces `path` if nothing goes wrong."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Threads, and the nodes of a cluster, may write the same file at once.
    draft = path.with_name(f".unfinished-{os.urandom(8).hex()}-{path.name}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def refuse_foreign(path: Path, signature: bytes) -> None:
    """Call it before any work. `signature` is a pattern that the start of synclab's file has."""
    if path.is_file():
        with path.open("rb") as file:
            if re.search(signature, file.read(8192), re.DOTALL):
                return
    if os.path.lexists(path):
        raise BadInput(
            f"{path} is not a file that synclab wrote, and would be replaced. Nothing was written. "
            "Move it, or choose another --out."
        )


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


def write_text(path: Path, text: str) -> None:
    with whole(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")


def inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def write_csv(
    path: Path, head: Sequence[str], rows: Iterable[Sequence[object]], encoding: str = "utf-8"
) -> None:
    with (
        whole(path) as draft,
        draft.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        csv.writer(file).writerows([inert(value) for value in row] for row in [head, *rows])
