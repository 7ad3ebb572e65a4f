"""The file of `--accept`: places whose findings are known, and fail nothing."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from synclab.errors import BadInput
from synclab.stacks.frames import Place
from synclab.stacks.symbols import short_name

LARGEST_KIB = 1024


@dataclass(frozen=True)
class Accepted:
    places: tuple[tuple[str, str], ...] = ()  # A file, and a line or a function in it.

    def has(self, place: Place) -> bool:
        """A file may be named by any ending of its path, and a method without its class."""
        names = {str(place.line), *endings(short_name(place.function))}
        parts = PurePosixPath(place.file).parts
        for file, name in self.places:
            given = PurePosixPath(file).parts
            whole = PurePosixPath(Path(place.file).absolute()).parts
            if name in names and given in (parts[-len(given) :], whole[-len(given) :]):
                return True
        return False


def endings(function: str) -> list[str]:
    starts = [0, *(found.end() for found in re.finditer(r"::|\.", function))]
    return [function[start:] for start in starts]


def read_accepted(file: Path | None) -> Accepted:
    if file is None:
        return Accepted()
    with file.open("rb") as stream:
        content = stream.read((LARGEST_KIB << 10) + 1)
    if len(content) > LARGEST_KIB << 10:
        raise BadInput(f"{file} is over {LARGEST_KIB} KiB, which is too long for a list of places.")
    if b"\0" in content:
        raise BadInput(f"{file} is not UTF-8 text. Save it as that.")
    places = []
    for number, line in enumerate(content.decode("utf-8-sig", "replace").splitlines(), 1):
        if text := re.sub(r"(^|\s)#.*", "", line).strip():
            found = re.fullmatch(r"(.*?[^:\s])\s*:(?!:)\s*(\d+|(?:[^:\s]|::)+)", text)
            if not found:
                raise BadInput(f"{file}:{number}: {text!r} is not file:line or file:function.")
            places.append((found[1].replace("\\", "/"), found[2].removesuffix("()")))
    return Accepted(tuple(places))
