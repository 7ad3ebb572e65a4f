"""Builds the GPU-less runtime from its source in tools/gpuless, once for each compiler."""

from dataclasses import replace
from pathlib import Path

from synclab import paths
from synclab.toolchain.cache import Sources, as_one_unit, build_objects, copy_to_cache, digest
from synclab.toolchain.compilers import Command, Toolchain, cxx_command

# Each CUDA thread runs these, and each access the checker. Only they are worth optimizing.
HOT_FILES = ("block_threads", "blocks", "device_functions", "fibers")


def runtime_files() -> list[Path]:
    patterns = ("*.flags", "*/*.[ch]pp", "*/*.h", "*/*/*.h")
    own = (file for pattern in patterns for file in paths.GPULESS.glob(pattern))
    return sorted([*own, paths.TOOLS / "shared/order.hpp"])


def runtime_sources() -> Sources:
    copy = copy_to_cache(paths.TOOLS, runtime_files())
    return replace(copy, folder=copy.folder / paths.GPULESS.name)


def runtime_objects(sources: Sources, tools: Toolchain, *parts: str) -> Command:
    """Those that every program needs, and those of the folders in `parts`."""

    def files_in(*names: str) -> list[Path]:
        return [file for name in names for file in sorted(sources.folder.glob(f"{name}/*.cpp"))]

    hot = files_in("checker") + [file for file in files_in("runtime") if file.stem in HOT_FILES]
    cxx = cxx_command(tools)
    commands = as_one_unit([file for file in files_in("runtime") if file not in hot], cxx)
    # Vector moves of a Range that was just stored in halves stall the hooks.
    commands |= as_one_unit(hot, [*cxx, "-O2", "-fno-tree-vectorize"])
    commands |= dict.fromkeys(files_in(*parts), cxx)
    return build_objects(commands, digest(tools.identity, sources.headers))
