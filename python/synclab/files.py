"""Writes files so that nothing is lost: not to a kill or a full disk, and none of the user's."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synclab.errors import BadInput


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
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


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")
