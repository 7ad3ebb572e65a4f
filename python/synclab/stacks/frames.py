"""A frame of a stack, and the place in the user's source that a stack stands for."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

START = Path("/nowhere")
with suppress(OSError):
    START = Path.cwd()  # The command may remove it.
LARGEST_SOURCE = 4 << 20


@dataclass(frozen=True)
class Frame:
    function: str = ""
    file: str = ""
    line: int = 0
    module: str = ""
    address: int = 0


@dataclass(frozen=True)
class Place:
    site: str  # file:line, or the best that is known.
    file: str = ""
    line: int = 0
    function: str = ""
    source: str = ""
    beneath: str = ""  # The library's innermost function.
    called: str = ""  # The one that the line itself called, where that is another.
    is_users: bool = False
    callers: tuple["Place", ...] = ()  # The user's lines that led here, the nearest first.
    inside: tuple["Place", ...] = ()  # The library's lines beneath, the outermost first.


def short_path(file: str) -> str:
    if inside := re.search(r".*/(?:site-packages|dist-packages|lib/python3[^/]*)/(.*)", file):
        return inside[1]
    path = Path(file)
    return str(path.relative_to(START)) if path.is_relative_to(START) else file


@cache
def lines_of(file: str) -> list[str]:
    try:
        if Path(file).is_file() and Path(file).stat().st_size <= LARGEST_SOURCE:
            return Path(file).read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except (OSError, ValueError):
        pass
    return []


def source_of(frame: Frame) -> str:
    return "".join(lines_of(frame.file)[frame.line - 1 : frame.line]).strip()


def at_line(frame: Frame, is_users: bool, beneath: str, called: str = "") -> Place:
    source = source_of(frame)[:200]
    file, line = short_path(frame.file), frame.line
    return Place(f"{file}:{line}", file, line, frame.function, source, beneath, called, is_users)


def with_frames(place: Place, callers: list[Frame], inside: list[Frame]) -> Place:
    return replace(
        place,
        callers=tuple(at_line(frame, True, "") for frame in callers if frame.line),
        inside=tuple(at_line(frame, False, "") for frame in inside if frame.line),
    )
