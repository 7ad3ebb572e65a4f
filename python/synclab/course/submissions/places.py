"""Files and folders, read alike on a disk and inside a zip. Nothing is unpacked."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from synclab.course.submissions.file_names import readable_name
from synclab.zips import Locked, is_litter, open_file

TOTAL_MIB = 20  # Of one submission's zips, answers and headers.
UTF8_FLAG, MADE_ON_UNIX = 0x800, 3


class Unreadable(Exception):
    """The message names the file and the cause."""


@dataclass(frozen=True, eq=False)
class Member:
    """A file or a folder in a zip, with those of Path's methods that are needed."""

    name: str
    archive: zipfile.ZipFile
    info: zipfile.ZipInfo | None = None
    children: list["Member"] = field(default_factory=list)

    def is_dir(self) -> bool:
        return self.info is None

    def is_file(self) -> bool:
        return self.info is not None

    def is_symlink(self) -> bool:
        return False

    def iterdir(self) -> Iterator["Member"]:
        return iter(self.children)


Place = Path | Member


def name_of(place: Place) -> str:
    return readable_name(place.name) if isinstance(place, Path) else place.name


def is_zip(place: Place) -> bool:
    return place.name.lower().endswith(".zip") and not place.is_dir()


def entries_of(folder: Place) -> Iterator[Place]:
    entries: list[Place] = [entry for entry in folder.iterdir() if not is_litter(entry.name)]
    return iter(sorted(entries, key=name_of))


def open_plain(file: Path, name: str) -> IO[bytes]:
    if file.is_symlink() or not file.is_file():
        raise Unreadable(f"{name} is a link or a device, not a file.")
    return file.open("rb")


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> IO[bytes]:
    # Only these can be read a piece at a time, which is what holds the limits.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(f"{name} is compressed in an unusual way. Zip it with Deflate.")
    try:
        return open_file(archive, member)
    except Locked as error:
        raise Unreadable(f"{name} is locked with a password.") from error


def open_place(file: Place, name: str) -> IO[bytes]:
    if isinstance(file, Path):
        return open_plain(file, name)
    assert file.info
    return open_member(file.archive, file.info, name)


def top_of(archive: zipfile.ZipFile) -> Member:
    """The zip as a folder. No path leads out of it."""
    top = Member("", archive)
    folders: dict[tuple[Member, str], Member] = {}
    for info in archive.infolist():
        path = info.filename.encode()
        if info.create_system == MADE_ON_UNIX and not info.flag_bits & UTF8_FLAG:
            path = info.filename.encode("cp437", "replace")  # The disk's own bytes, as on macOS.
        text = readable_name(path.decode("ascii", "surrogateescape"))
        *parts, name = re.split(r"[/\\]", text)  # PowerShell 5 writes backslashes.
        folder = top
        for part in (part for part in parts if part not in ("", ".", "..")):
            if (folder, part) not in folders:
                folders[folder, part] = Member(part, archive)
                folder.children.append(folders[folder, part])
            folder = folders[folder, part]
        if name not in ("", ".", ".."):
            folder.children.append(Member(name, archive, info))
    return top


def unzipped(file: Place) -> Member:
    """A zip within another is held in memory, and so has a limit."""
    if isinstance(file, Path):
        return top_of(zipfile.ZipFile(file))
    if file.info and file.info.file_size > TOTAL_MIB << 20:
        raise Unreadable(f"{file.name} is larger than {TOTAL_MIB} MiB.")
    with open_place(file, file.name) as inner:
        return top_of(zipfile.ZipFile(io.BytesIO(inner.read(TOTAL_MIB << 20))))
