"""The user's cache, in which the project's own code is compiled once."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from synclab.errors import BadInput, SynclabError
from synclab.files import atomic_write
from synclab.locks import locked
from synclab.toolchain.compilers import Command, Rejected, Run
from synclab.toolchain.limits import Limits, run_limited, scratch_folder
from synclab.toolchain.parallel import cores, in_parallel

OWN_CODE = Limits(seconds=600, memory_mib=4096, disk_mib=1024, files=5000)

Recipe = Callable[[Path, Run], object]  # Builds the target that it is given.


@dataclass(frozen=True)
class Sources:
    """A copy of some files in the cache."""

    folder: Path
    version: str  # A digest of them all.
    headers: str  # A digest of all but the .cpp and .cu files.


def digest(*parts: bytes | str) -> str:
    combined = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode(errors="surrogateescape")
        combined.update(hashlib.sha256(data).digest())
    return combined.hexdigest()[:20]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "synclab"


@contextmanager
def writing_to_cache() -> Iterator[None]:
    try:
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)  # It holds hidden checks.
        yield
    except OSError as error:
        raise BadInput(
            f"cannot write to the cache, {cache_folder()}: {error.strerror}. "
            "Set XDG_CACHE_HOME to a folder that you can write to."
        ) from error


def publish(content: bytes, target: Path, mode: int = 0o644) -> None:
    """Other graders share the cache, and must never see half a file."""
    with writing_to_cache(), atomic_write(target) as draft:
        draft.write_bytes(content)
        draft.chmod(mode)


def write_to_cache(files: Mapping[str, bytes]) -> Sources:
    digests = {name: digest(name, content) for name, content in files.items()}
    version = digest(*digests.values())
    folder = cache_folder() / version
    for name, content in files.items():
        if not (folder / name).exists():
            publish(content, folder / name)
    headers = (digests[name] for name in files if not name.endswith((".cpp", ".cu")))
    return Sources(folder, version, digest(*headers))


def copy_to_cache(root: Path, files: Iterable[Path]) -> Sources:
    return write_to_cache({str(file.relative_to(root)): file.read_bytes() for file in files})


def make_once(recipe: Recipe, what: str, target: Path, stop: threading.Event) -> None:
    """Of several processes that want the same target, one builds it and the others wait."""
    if target.exists():
        return
    with writing_to_cache():
        target.parent.mkdir(exist_ok=True)
        target.with_suffix(".lock").touch()
    with locked(target.with_suffix(".lock"), OWN_CODE.seconds), scratch_folder() as scratch:
        if target.exists():
            return

        def run(command: Command) -> None:
            ended = run_limited(command, scratch, OWN_CODE, stop)
            if not ended.well:
                why = OWN_CODE.breach(ended.limit) if ended.limit else "failed"
                raise Rejected(f"{why} on {what}:\n{ended.output}")

        try:
            recipe(scratch / "built", run)
        except Rejected as error:
            text = str(error).replace(str(target.parent), str(Path(what).parent))  # Not the copy.
            raise SynclabError(f"the compiler {text}") from error
        publish((scratch / "built").read_bytes(), target, (scratch / "built").stat().st_mode)


def build_once(command: Command, target: Path, stop: threading.Event) -> None:
    make_once(lambda built, run: run([*command, "-o", built]), Path(command[-1]).name, target, stop)


def as_one_unit(sources: list[Path], command: Command) -> dict[Path, Command]:
    """For `build_objects`. Apart, the sources would spend most of their time on the same templates.

    The macro only makes the cached object depend on them all.
    """
    included: Command = [word for file in sources[:-1] for word in ("-include", file)]
    macro = f"-DUNIT_{digest(*(file.read_bytes() for file in sources))}"
    return {sources[-1]: [*command, *included, macro]}


def build_objects(commands: dict[Path, Command], depends_on: str) -> Command:
    """Compiles each source with its command, and returns the objects.

    An object is known by its source, its flags and `depends_on`, which must stand for the compiler
    and the headers.
    """

    def build(source: Path, stop: threading.Event) -> Path:
        flags = (word for word in commands[source] if isinstance(word, str))
        name = f"{source.stem}-{digest(depends_on, source.read_bytes(), *flags)}.o"
        build_once([*commands[source], "-c", source], cache_folder() / "objects" / name, stop)
        return cache_folder() / "objects" / name

    return [*in_parallel(build, commands, cores())]
