"""Writes tables in which users' text stays text."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from synclab.files import atomic_write


def escape_formula(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def write_csv(
    path: Path, head: Sequence[str], rows: Iterable[Sequence[object]], encoding: str = "utf-8"
) -> None:
    with (
        atomic_write(path) as draft,
        draft.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        csv.writer(file).writerows(
            [escape_formula(value) for value in row] for row in [head, *rows]
        )
