"""A profile's folder: who may write to it, and the files that it holds."""

import gzip
import json
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from itertools import count
from pathlib import Path

from synclab import paths, zips
from synclab.errors import BadInput
from synclab.files import atomic_write, refuse_foreign, write_text
from synclab.profile.analysis.model import FORMAT, Profile
from synclab.profile.recording.model import Recording
from synclab.profile.typed_json import WrongField, from_json
from synclab.templating import PAGE

PROFILE, TRACE, RECORDING = "profile.json", "trace.json", "recording.json.gz"
COUNTERS = ".synclab-counters"  # Where the program's processes put their shared counters.
SIGNATURES = {
    PROFILE: rb'"generator":\s*"synclab profile"',
    TRACE: rb'^\{"otherData": \{"generator": "synclab"\}',
    RECORDING: rb"^\x1f\x8b.{8}synclab\0",
    "index.html": PAGE,
}
LARGEST_MIB = 64


def new_folder() -> Path:
    stamp = time.strftime("%Y-%m-%d_%H%M%S")
    paths.PROFILES.mkdir(exist_ok=True)
    for number in count(1):
        folder = paths.PROFILES / (stamp if number == 1 else f"{stamp}_{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


@contextmanager
def claimed(out: Path | None) -> Iterator[Path]:
    """Gives a new or empty folder to this profile alone, and leaves none if nothing was stored.

    The claim is the making of COUNTERS. Of several ranks only one can make it, also on a cluster's
    file system, where a lock may hold for one node only.
    """
    was_there = bool(out and out.exists())
    folder = (out or new_folder()).resolve()
    taken = BadInput(
        f"{out} is not empty, and a profile never overwrites another. Nothing was run. Choose "
        "another --out, with one for each rank of a job, or leave it out to get a new folder."
    )
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise taken
    try:
        (folder / COUNTERS).mkdir()
    except FileExistsError as error:
        raise taken from error
    try:
        if any(path.name != COUNTERS for path in folder.iterdir()):
            raise taken  # Another profile has been made since the first look.
        yield folder
    finally:
        shutil.rmtree(folder / COUNTERS, ignore_errors=True)
        if not was_there:
            with suppress(OSError):
                folder.rmdir()


def refuse_foreign_files(folder: Path, *names: str) -> None:
    for name in names:
        refuse_foreign(folder / name, SIGNATURES[name])
    if "index.html" in names and (folder / "results.csv").exists():
        raise BadInput(f"{folder} holds a run's report, which a profile would overwrite.")


def file_of(path: Path) -> Path:
    if not path.exists() and paths.ROOT / path in paths.EXAMPLES.glob("*"):
        path = paths.ROOT / path
    return path / PROFILE if path.is_dir() else path


def content_of(file: Path) -> bytes:
    """Reads a file, or the one profile in a zip."""
    most = (LARGEST_MIB << 20) + 1
    with suppress(*zips.ZIP_ERRORS, zips.Locked), zipfile.ZipFile(file) as archive:
        found = [member for parts, member in zips.members(archive) if parts[-1] == PROFILE]
        if len(found) != 1:
            return b""
        with zips.open_file(archive, found[0]) as packed:
            return packed.read(most)
    with file.open("rb") as plain:
        return plain.read(most)


def is_profile(path: Path) -> bool:
    file = file_of(path)
    return file.is_file() and (file.name == PROFILE or b'"synclab profile"' in content_of(file))


def rounded(value: object) -> object:
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: rounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [rounded(inner) for inner in value]
    return round(value, 7) if isinstance(value, float) else value


def save_profile(profile: Profile, folder: Path) -> None:
    refuse_foreign_files(folder, PROFILE)
    fields = vars(profile).items()
    lines = (f"{json.dumps(key)}: {json.dumps(rounded(value))}" for key, value in fields)
    write_text(folder / PROFILE, "{" + ",\n".join(lines) + "}\n")


def save_recording(recording: Recording, folder: Path) -> None:
    refuse_foreign_files(folder, RECORDING)
    with (
        atomic_write(folder / RECORDING) as draft,
        draft.open("wb") as file,
        gzip.GzipFile("synclab", "wb", 6, file, mtime=0) as packed,
    ):
        packed.write(json.dumps(recording, separators=(",", ":"), default=vars).encode())


def load_recording(file: Path) -> Recording:
    return from_json(Recording, json.loads(gzip.decompress(file.read_bytes())))


def load_profile(path: Path) -> Profile:
    file = file_of(path)
    if len(content := content_of(file)) > LARGEST_MIB << 20:
        raise BadInput(f"{file}: is larger than the limit of {LARGEST_MIB} MiB")
    try:
        profile = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file}: is empty, cut short or not JSON ({error})") from error
    if not isinstance(profile, dict) or not isinstance(profile.get("format"), int):
        raise BadInput(f"{file}: is not a profile that synclab wrote")
    if profile["format"] > FORMAT:
        raise BadInput(
            f"{file}: has format {profile['format']}, from a newer synclab. Upgrade this one."
        )
    try:
        return from_json(Profile, profile)
    except WrongField as error:
        raise BadInput(f"{file}: a field is missing or wrong: {error}") from error
