"""A profile's folder: who may write to it, and the files that it holds."""

import gzip
import json
import zipfile
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path

from synclab import paths, zips
from synclab.errors import BadInput
from synclab.files import atomic_write, refuse_foreign, write_text
from synclab.profile.analysis.model import FORMAT, Profile
from synclab.profile.recording.model import Recording
from synclab.templating import PAGE
from synclab.typed_json import MOST_READ, from_json, from_stored

PROFILE, TRACE, RECORDING = "profile.json", "trace.json", "recording.json.gz"
SIGNATURES = {
    PROFILE: rb'"generator":\s*"synclab profile"',
    TRACE: rb'^\{"otherData": \{"generator": "synclab"\}',
    RECORDING: rb"^\x1f\x8b.{8}synclab\0",
    "index.html": PAGE,
}


def refuse_foreign_files(folder: Path, *names: str) -> None:
    for name in names:
        refuse_foreign(folder / name, SIGNATURES[name])
    if "index.html" in names and (folder / "results.csv").exists():
        raise BadInput(f"{folder} holds a run's report, which a profile would overwrite.")


def file_of(path: Path) -> Path:
    return paths.stored_file(path, PROFILE)


def content_of(file: Path) -> bytes:
    """Reads a file, or the one profile in a zip."""
    with suppress(*zips.ZIP_ERRORS, zips.Locked), zipfile.ZipFile(file) as archive:
        found = [member for parts, member in zips.members(archive) if parts[-1] == PROFILE]
        if len(found) != 1:
            return b""
        with zips.open_file(archive, found[0]) as packed:
            return packed.read(MOST_READ)
    with file.open("rb") as plain:
        return plain.read(MOST_READ)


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
    return from_stored(Profile, file, content_of(file), "a profile", FORMAT)
