"""Keeps the tables, figures and pages that a user has edited, when a report is drawn again."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synclab.console import say
from synclab.files import atomic_write, write_text

WRITTEN = ".written"  # A line for each file: its digest and its name, as synclab left it.
REPLACED = "replaced"


def line_for(file: Path) -> str:
    return f"{hashlib.sha256(file.read_bytes()).hexdigest()} {file.name}"


def back_up(file: Path, out: Path) -> Path:
    copy = out / REPLACED / f"{file.stem}-{line_for(file)[:8]}{file.suffix}"
    with atomic_write(copy) as draft:
        draft.write_bytes(file.read_bytes())
    return copy


@contextmanager
def keeping_edits(out: Path, names: list[str]) -> Iterator[None]:
    """The block writes `names` in `out`. Any that is not as synclab left it is copied first."""
    record = out / WRITTEN
    written = set(record.read_text("utf-8", "replace").splitlines()) if record.exists() else set()
    files = [out / name for name in names]
    edited = [file for file in files if file.is_file() and line_for(file) not in written]
    copies = {file: back_up(file, out) for file in edited}
    yield
    for file, copy in copies.items():
        if copy.read_bytes() == file.read_bytes():
            copy.unlink()
        else:
            say(f"{file} may have held edits. It is kept as {copy}.", error=True)
    others = {line for line in written if line[65:] not in {file.name for file in files}}
    write_text(record, "\n".join(sorted(others | set(map(line_for, files)))) + "\n")
