"""Names a place in a notebook by its cell, since the file that Python gives it does not exist."""

from dataclasses import replace
from typing import NamedTuple

from synclab.stacks.frames import Place


class Cell(NamedTuple):
    number: int
    lines: list[str]


def in_cells(place: Place, cells: dict[str, Cell]) -> Place:
    """`cells` are by the file that Python gives each, shortened as a place's is."""
    if not cells:
        return place
    place = replace(place, callers=tuple(in_cells(caller, cells) for caller in place.callers))
    if not (cell := cells.get(place.file)):
        return place
    file, source = f"In[{cell.number}]", "".join(cell.lines[place.line - 1 : place.line])
    return replace(place, site=f"{file}:{place.line}", file=file, source=source.strip()[:200])
