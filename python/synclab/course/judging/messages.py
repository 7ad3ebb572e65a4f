"""Reads what the compiler and the linker said of an answer, and decides what a student may see."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

# The start of a message of GCC, or of nvcc.
PLACE = re.compile(r"(?m)^(?P<file>[^\s:][^:\n]*?)(?::(?P<line>\d+):(?:\d+:)?|\((\d+)\):) ")
QUOTED_LINE = re.compile(r"[ \d]*\|")
NOT_FOUND = re.compile(r"fatal error: (.+): (?:No such file or directory|Permission denied)")
NOT_EMBEDDED = re.compile(r"(?m)Error: file not found: (.+)$")  # By the assembler's .incbin.
ANSWERS = (".cpp", ".cu")
# No-break and other spaces of Unicode, as UTF-8, and the no-break space of Latin-1.
ODD_SPACE = re.compile(rb"\xe2\x80[\x80-\x8d\xaf]|\xe3\x80\x80|(?<![\x80-\xc1\xc3-\xff])\xa0")
COMMENT_OR_TEXT = re.compile(rb'//.*|/\*.*?\*/|"(?:\\.|[^"\\])*"')
LINK_ERROR = re.compile(r"(?:undefined reference to|multiple definition of) [`'][^'\n]*'")


def is_within(file: str, start: Path, folders: Iterable[Path]) -> bool:
    path = Path(os.path.normpath(start / file))
    return any(path.is_relative_to(os.path.normpath(folder)) for folder in folders)


def foreign_file(output: str, start: Path, known: list[Path]) -> str:
    """A file outside the `known` folders that the compiler was sent to, or empty."""
    placed = [found["file"] for found in PLACE.finditer(output)]
    # A header such as ../util.h was more likely left out of the upload.
    sought = [n for n in NOT_FOUND.findall(output) if n.startswith("/") or n.endswith(ANSWERS)]
    sought += NOT_EMBEDDED.findall(output)
    return next((name for name in sought + placed if not is_within(name, start, known)), "")


def quoting_only(output: str, start: Path, folders: list[Path]) -> str:
    """Leaves out the lines of source that GCC quotes from anywhere else, such as its library."""
    kept, may_quote = [], False
    for line in output.split("\n"):
        if not QUOTED_LINE.match(line):
            place = PLACE.match(line)
            may_quote = bool(place and is_within(place["file"], start, folders))
        elif not may_quote:
            continue
        kept.append(line)
    return "\n".join(kept)


def link_errors_only(output: str) -> str:
    """Leaves out where each arose, which would name the functions of hidden checks."""
    return "\n".join(dict.fromkeys(LINK_ERROR.findall(output)))


def accidents(output: str, sources: Mapping[str, bytes], headers: Iterable[str]) -> Iterator[str]:
    """Causes of failure that came from the student's editor or system, and not from the code.

    `sources` are the student's files by path, and `headers` the names of files to include.
    """
    for place in PLACE.finditer(output):
        number, name = int(place["line"] or place[3]), posixpath.normpath(place["file"])
        for line in sources.get(name, b"").split(b"\n")[number - 1 : number]:
            if ODD_SPACE.search(COMMENT_OR_TEXT.sub(b"", line)):
                yield (
                    f"{name}:{number} has a no-break space or the like, as text copied from a web "
                    "page or a PDF does. Replace each with a plain space."
                )
    spellings = {posixpath.basename(name).lower(): posixpath.basename(name) for name in headers}
    for sought in NOT_FOUND.findall(output):
        name = posixpath.basename(sought)
        right = spellings.get(name.lower(), name)
        if "\\" in sought:
            yield f"It includes {sought}, and only Windows takes a backslash in a path. Write /."
        elif right != name or (name.lower() in spellings and sought != sought.lower()):
            yield f"It includes {sought} for {right}, and on Linux the case of a path matters."
