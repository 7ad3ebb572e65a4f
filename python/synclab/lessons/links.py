"""Where each file of the project goes among the pages, and so where a Markdown link leads."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import quote

from synclab.lessons.document import Node, figure_name, file_at, is_a, plain, sections_of
from synclab.lessons.path import lessons
from synclab.lessons.readings import Readings
from synclab.paths import ROOT

DOCS = ROOT / "docs"
GLOSSARY = DOCS / "glossary.md"
IMAGES = (".png", ".svg", ".jpg", ".jpeg", ".gif", ".webp")
# A link to a folder within one of these gets a page that lists its files.
LISTED = ("docs", "examples", "exercises", "labs", "recipes", "slurm", "wait")
MAX_SOURCE_BYTES = 256 << 10


def can_be_shown(file: Path) -> bool:
    """Nothing outside the project is copied. An installed package lacks some of the rest."""
    if not file.is_relative_to(ROOT) or file == ROOT or "__pycache__" in file.parts:
        return False
    if file.is_file() and file.suffix not in IMAGES:
        return file.stat().st_size <= MAX_SOURCE_BYTES and b"\0" not in file.read_bytes()
    return file.is_file() or (file.is_dir() and file.relative_to(ROOT).parts[0] in LISTED)


def place_of(file: Path) -> str:
    """Its name under lessons/."""
    for lesson in lessons():
        if lesson.file == file and not lesson.is_side_trip:
            return f"{lesson.name}.html"
    if file.suffix == ".md" and file.is_relative_to(DOCS) and file.stem != "index":
        return file.relative_to(DOCS).with_suffix(".html").as_posix()
    return f"files/{file.relative_to(ROOT).as_posix()}{'' if file.suffix in IMAGES else '.html'}"


@cache
def definitions() -> dict[str, str]:
    """The first paragraph under each heading of the glossary, by the heading's anchor."""
    found: dict[str, str] = {}
    for section in sections_of(GLOSSARY) if GLOSSARY.exists() else []:
        anchor = section.anchor
        for item in section.items:
            if isinstance(item, Node) and is_a(item, "heading"):
                anchor = str(item.attrs["id"])
            elif isinstance(item, Node) and is_a(item, "paragraph"):
                found.setdefault(anchor, plain(item))
    return found


@dataclass
class Links:
    """The links of one page. `linked` gathers the files that they need."""

    file: Path
    place: str
    readings: Readings
    linked: list[Path] = field(default_factory=list)

    def to_place(self, place: str) -> str:
        return quote(posixpath.relpath(f"/lessons/{place}", f"/lessons/{self.place}/.."))

    def to_figure(self, name: str) -> str:
        return self.to_place(f"../figures/{name}.png")

    def to_file(self, file: Path) -> str:
        """Empty if the file cannot be among the pages."""
        file = (file / "README.md" if (file / "README.md").is_file() else file).resolve()
        if not can_be_shown(file):
            return ""
        self.linked.append(file)
        return self.to_place(place_of(file))

    def address(self, target: str) -> str:
        if re.match(r"https?://|mailto:|#", target):
            return target
        address = self.to_file(file_at(target, self.file))
        return address and address + "".join(target.partition("#")[1:])

    def resolve(self, target: str) -> tuple[str, str]:
        """A link to a figure leads to the run's own, and one to the glossary has a tooltip."""
        if (name := figure_name(target)) in self.readings.sheets:
            return self.to_figure(name), ""
        is_term = "glossary.md#" in target
        return self.address(target), definitions().get(target.partition("#")[2], "") * is_term
