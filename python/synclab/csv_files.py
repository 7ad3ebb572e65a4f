"""Writes tables in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from synclab.files import atomic_write

# What a terminal would obey, and what would turn the text around it back to front.
CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_formula(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def as_text(value: object) -> object:
    return escape_formula(CONTROL.sub("?", value)) if isinstance(value, str) else value


def write_csv(
    path: Path, head: Sequence[str], rows: Iterable[Sequence[object]], encoding: str = "utf-8"
) -> None:
    with (
        atomic_write(path) as draft,
        draft.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        csv.writer(file).writerows(map(as_text, row) for row in [head, *rows])
