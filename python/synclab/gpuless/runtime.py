"""Builds the GPU-less runtime from its source in tools/gpuless, once for each compiler."""

from pathlib import Path

from synclab import paths
from synclab.toolchain.cache import Sources, build_objects, copy_to_cache, digest
from synclab.toolchain.compilers import Command, Toolchain, cxx_command

HOT_FILES = ("block_threads", "blocks", "device_functions", "fibers")


def runtime_files() -> list[Path]:
    patterns = ("*.flags", "*/*.[ch]pp", "*/*.h", "*/*/*.h")
    return sorted(file for pattern in patterns for file in paths.GPULESS.glob(pattern))


def runtime_sources() -> Sources:
    return copy_to_cache(paths.GPULESS, runtime_files())


def optimization_of(source: Path) -> list[str]:
    """Only the files that each access or CUDA thread runs need it."""
    is_hot = source.parent.name == "checker" or source.stem in HOT_FILES
    # Vector moves of a Range that was just stored in halves stall the hooks.
    return ["-O2", "-fno-tree-vectorize"] if is_hot else []


def runtime_objects(sources: Sources, tools: Toolchain, *parts: str) -> Command:
    """Those that every program needs, and those of the folders in `parts`."""
    folders = (sources.folder / name for name in ("runtime", "checker", *parts))
    files = [file for folder in folders for file in sorted(folder.glob("*.cpp"))]
    # Most of runtime/ is compiled as one unit, since its files would spend their time on the same
    # templates. The macro only makes the cached object depend on them all.
    unit = [file for file in files if file.parent.name == "runtime" and not optimization_of(file)]
    included: Command = [word for file in unit[:-1] for word in ("-include", file)]
    included.append(f"-DUNIT_{digest(*(file.read_bytes() for file in unit))}")
    commands = {unit[-1]: [*cxx_command(tools), *included]}
    for file in files:
        if file not in unit:
            commands[file] = [*cxx_command(tools), *optimization_of(file)]
    return build_objects(commands, digest(tools.identity, sources.headers))
