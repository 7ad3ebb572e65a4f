"""Reads a CSV as a course system exports it, or a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from synclab.course.submissions.file_names import folded
from synclab.errors import BadInput

LARGEST_MIB = 10
TITLE_ROWS = 20  # How far down the header may be.
END = "\uffff"  # No text holds this.
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d\d?)?", re.IGNORECASE)


@dataclass(frozen=True)
class SheetLine:
    place: str  # The file and the line, for a message.
    cells: dict[str, str]  # Those that are not empty, by their column's folded name.

    def first(self, *columns: str) -> str:
        return next((self.cells[column] for column in columns if column in self.cells), "")

    def number(self, column: str, label: str) -> float | None:
        if column not in self.cells:
            return None
        if (number := number_in(self.cells[column])) is None:
            raise BadInput(
                f"{self.place}: {label} is {self.cells[column]!r}. "
                "Write a number such as 1.5, or leave it empty."
            )
        return number


@dataclass(frozen=True)
class Sheet:
    file: Path
    titles: list[str]  # As they were written.
    columns: list[str]  # Their folded names.
    cells: dict[int, list[str]]  # Of each line that is not empty, by its number.

    def lines(self) -> list[SheetLine]:
        return [
            SheetLine(
                f"{self.file}, line {number}",
                {name: cell for name, cell in zip(self.columns, cells, strict=True) if cell},
            )
            for number, cells in self.cells.items()
        ]


def number_in(cell: str) -> float | None:
    """Returns None also for 1,500, which could be either of two."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if not NUMBER.fullmatch(text) or re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        return None
    return float(text.replace(",", "."))


def text_of(file: Path) -> str:
    with file.open("rb") as stream:
        data = stream.read((LARGEST_MIB << 20) + 1)
    if len(data) > LARGEST_MIB << 20:
        raise BadInput(f"{file} is larger than {LARGEST_MIB} MiB.")
    if data.startswith(b"PK\3\4"):
        raise BadInput(f"{file} is a workbook. Save it as CSV UTF-8.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"{file} is not text in UTF-8. Save it as CSV UTF-8.") from error


def clean(cell: str) -> str:
    """Without the apostrophe, or Canvas's ="", that keeps a spreadsheet from running it."""
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    return re.sub(r"""^'(?=[=+@-])|^="(.*)"$""", r"\1", text)


def lines_of(file: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, and its cells. One with a quote that is never closed ends in END."""
    stream = io.StringIO(text.replace("\0", "") + f"\n{END}", newline=None)
    reader, line = csv.reader(stream, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if cells != [END]:
                yield line, list(map(clean, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{file}, line {line}: {error}.") from error


def read_sheet(file: Path, columns: Collection[str]) -> Sheet:
    """Takes for the header the first line with the most of `columns`, or else the most cells."""
    text = text_of(file)
    tries = [
        (len(set(map(folded, cells)) & set(columns)), len(cells), -line, separator)
        for separator in ",;\t"
        for line, cells in islice(lines_of(file, text, separator), TITLE_ROWS)
    ]
    # With a single column, a comma is part of a name: the last key prefers the other separators.
    best = max(tries, key=lambda found: (*found[:3], found[3] != ","), default=None)
    if not best:
        return Sheet(file, [], [], {})
    lines = ((line, cells) for line, cells in lines_of(file, text, best[3]) if line >= -best[2])
    titles = next(lines)[1]
    head, rows = list(map(folded, titles)), {}
    if twice := [name for name in columns if head.count(name) > 1]:
        raise BadInput(f"{file} has two columns named {twice[0]}.")
    for line, cells in lines:
        if cells and cells[-1].endswith(END):
            raise BadInput(f"{file}, line {line}: a quote is not closed.")
        if any(cells[len(head) :]):
            raise BadInput(
                f"{file}, line {line} has more cells than the header. "
                f"Put quotes around a value that holds {best[3]!r}."
            )
        if any(cells):
            rows[line] = (cells + [""] * len(head))[: len(head)]
    return Sheet(file, titles, head, rows)
