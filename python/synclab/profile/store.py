"""A profile's folder."""

import gzip
import json
import time
import zipfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from synclab import paths, zips
from synclab.errors import BadInput
from synclab.files import atomic_write, refuse_foreign, write_text
from synclab.templating import PAGE

FORMAT = 1
PROFILE, TRACE, RECORDING = "profile.json", "trace.json", "recording.json.gz"
LEDGERS = ".synclab-ledgers"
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


def refuse_foreign_files(folder: Path, names: tuple[str, ...] = tuple(SIGNATURES)) -> None:
    for name in names:
        refuse_foreign(folder / name, SIGNATURES[name])
    if (folder / "results.csv").exists():
        raise BadInput(f"{folder} holds a run's report, which a profile would overwrite.")


def file_of(path: Path) -> Path:
    if not path.exists() and paths.ROOT / path in paths.EXAMPLES.glob("*"):
        path = paths.ROOT / path
    return path / PROFILE if path.is_dir() else path


def content_of(file: Path) -> bytes:
    """Of a zip, its one profile, if it has one."""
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


def rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: inner if key == "timeline" else rounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [rounded(inner) for inner in value]
    return round(value, 7) if isinstance(value, float) else value


def save_profile(profile: dict[str, Any], folder: Path) -> None:
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in rounded(profile).items())
    write_text(folder / PROFILE, "{" + ",\n".join(lines) + "}\n")


def save_recording(recording: dict[str, Any], folder: Path) -> None:
    with (
        atomic_write(folder / RECORDING) as draft,
        draft.open("wb") as file,
        gzip.GzipFile("synclab", "wb", 6, file, mtime=0) as packed,
    ):
        packed.write(json.dumps(recording, separators=(",", ":")).encode())


def load_recording(file: Path) -> dict[str, Any]:
    return dict(json.loads(gzip.decompress(file.read_bytes())))


def load_profile(path: Path) -> dict[str, Any]:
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
    return profile
