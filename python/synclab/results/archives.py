"""Finds the folder of a run that has travelled: zipped, or wrapped in another folder."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synclab import zips
from synclab.errors import BadInput

LARGEST_ZIP_MIB = 512  # Of the results in it, unpacked.
MAX_MEMBERS = 10_000
RESULTS = (".json", ".csv", ".failed.txt", ".plan")
REPORT_FOLDERS = ("figures", "traces", "lessons", "slides", "replaced")


def shown(folder: Path, pattern: str) -> list[Path]:
    """Without what an archiver or an interrupted run leaves behind."""
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith((".", "__")))


def holds_results(folder: Path, depth: int = 3) -> bool:
    """What `report` and `compare` write holds none, though a trace is JSON too."""
    inner = (path for path in shown(folder, "*") if path.is_dir() and path.name != "traces")
    return bool(shown(folder, "*.json")) or (
        depth > 0 and any(holds_results(path, depth - 1) for path in inner)
    )


def is_only_output(path: Path) -> bool:
    """Such as runs/comparison, runs/recorded and NAME_report."""
    pages = [*path.glob("index.html"), *path.glob("*/index.html")]
    return bool(pages) and not holds_results(path)


def unwrapped(folder: Path) -> Path:
    for _ in range(3):
        if shown(folder, "*.json"):
            break
        inner = [path for path in shown(folder, "*") if path.is_dir() and not path.is_symlink()]
        if (folder / "index.html").exists():
            inner = [path for path in inner if path.name not in REPORT_FOLDERS]
        inner = [path for path in inner if not is_only_output(path)]
        if not inner:
            break
        if len(inner) > 1:
            names = ", ".join(path.name for path in inner[:8]) + ", ..." * (len(inner) > 8)
            raise BadInput(f"{folder} holds no lab's results, but folders. Name one of: {names}")
        folder = inner[0]
    return folder


def unpack(path: Path, target: str) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            wanted = [found for found in zips.members(archive) if found[0][-1].endswith(RESULTS)]
            size = sum(member.file_size for _, member in wanted)
            if size > LARGEST_ZIP_MIB << 20 or len(wanted) > MAX_MEMBERS:
                limit = f"{LARGEST_ZIP_MIB} MiB and {MAX_MEMBERS:,} files"
                raise BadInput(f"{path}: unpacks to more than the limit of {limit}")
            for parts, member in wanted:
                Path(target, *parts[:-1]).mkdir(parents=True, exist_ok=True)
                with (
                    zips.open_file(archive, member) as file,
                    Path(target, *parts).open("wb") as out,
                ):
                    shutil.copyfileobj(file, out)
    except zips.Locked as error:
        raise BadInput(f"{path}: has a password. Unpack it, and name the folder.") from error
    except NotImplementedError as error:
        raise BadInput(f"{path}: {error}. Unpack it, and name the folder.") from error
    except zips.ZIP_ERRORS as error:
        cause = getattr(error, "strerror", None) or "cut short, or not a zip"
        raise BadInput(f"{path}: {cause if path.stat().st_size else 'empty'}") from error


@contextmanager
def folder_of(path: Path) -> Iterator[Path]:
    """`path` is a folder or a zip. Errors name the zip, and not where it was unpacked."""
    if path.is_dir():
        yield unwrapped(path)
        return
    with tempfile.TemporaryDirectory() as scratch:
        unpack(path, scratch)
        try:
            yield unwrapped(Path(scratch))
        except BadInput as error:
            raise BadInput(str(error).replace(scratch, str(path))) from error
