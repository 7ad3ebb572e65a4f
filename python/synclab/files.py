"""Writes files so that nothing is lost: not to a kill or a full disk, and none of the user's."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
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


@contextmanager
def new_files(contents: Mapping[Path, bytes]) -> Iterator[None]:
    """Makes files that are not there yet, and leaves none if one of them or the block fails."""
    made: list[Path] = []
    path = Path()
    try:
        try:
            for path, content in contents.items():
                for folder in reversed(path.parents):
                    if not folder.is_dir():
                        folder.mkdir()
                        made.append(folder)
                with path.open("xb") as file:
                    made.append(path)
                    file.write(content)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
        yield
    except BaseException:
        for path in reversed(made):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()
        raise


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
