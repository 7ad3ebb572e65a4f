"""Tells a part of CUDA that the GPU-less runtime lacks from a mistake in the program."""

import re
from collections.abc import Iterable
from pathlib import Path

from synclab.gpuless.tokens import Token

LIBRARIES = {
    "cuBLAS": r"cublas\w*\.h",
    "cuFFT": r"cufft\w*\.h",
    "cuRAND": r"curand\w*\.h",
    "cuSPARSE": r"cusparse\w*\.h",
    "cuSOLVER": r"cusolver\w*\.h",
    "cuDNN": r"cudnn\w*\.h",
    "NCCL": r"nccl\.h",
    "NPP": r"npp\w*\.h",
    "NVRTC": r"nvrtc\.h",
    "Thrust": r"thrust/.+",
    "CUB": r"cub/.+",
    "libcu++": r"cuda/[\w/]+|cuda_(pipeline|awbarrier)\w*\.h",
    "floats of 8 bits or fewer": r"cuda_fp[468]\.h(pp)?",
    "tensor cores": r"mma\.h",
    "the algorithms of cooperative groups": r"cooperative_groups/(?!reduce\.h).+",
    "graphics interoperability": r"cuda_\w+_interop\.h",
}
PACKAGES = {
    "nv/target": "nvidia-cuda-cccl",
    r"cuda_profiler_api\.h": "nvidia-cuda-profiler-api",
    r"nvtx3/\S+": "nvidia-nvtx",
}
DEVICE_HEADERS = ("crt/*.h", "sm_*.h", "device_*.h", "texture_*.h", "surface_*.h", "cooperative*.h")


class Unsupported(Exception):
    def __init__(self, what: str, place: str, why: str = "") -> None:
        why = why or f"the GPU-less runtime does not have {what}."
        super().__init__(f"{place}: {why}".removeprefix(": "))
        self.what = what


def refuse_as_asked(errors: str) -> None:
    """A source says with #error, under SYNCLAB_GPULESS, that it needs a GPU."""
    if found := re.search(r'(?m)^(.+?:\d+):\d+: error: #error "?(.*needs a GPU[^"\n]*)', errors):
        raise Unsupported("a GPU", found[1], found[2])


def refuse_includes(directives: list[Token]) -> None:
    for directive in directives:
        for library, headers in LIBRARIES.items():
            if found := re.match(rf'#include [<"]({headers})[>"]', directive.text):
                raise Unsupported(f"{library} ({found[1]})", directive.place)


def refuse_missing_header(errors: str) -> None:
    """A toolkit has these headers, and on PyPI each is in a package of its own."""
    for header, package in PACKAGES.items():
        if found := re.search(rf"(?m)^(.+?:\d+):\d+: fatal error: ({header}): No such", errors):
            why = f"{found[2]} is not among CUDA's headers here: pip install '{package}==13.*'"
            raise Unsupported(found[2], found[1], why)


def refuse_first_error(errors: str) -> None:
    """Raises for valid CUDA that g++ cannot compile, with the first line that is the user's."""
    if first := re.search(r"(?m)^(.+?:\d+):\d+: (?:fatal )?error: (.*)", errors):
        before = errors[: first.start()]
        callers = re.findall(r"(?m)^(.+?:\d+):\d+: +required from here", before)
        callers = callers or re.findall(r"from (.+?:\d+):\n", before)
        place = callers[-1] if callers and re.search("/dialect/|/include/", first[1]) else first[1]
        why = f"nvcc accepts this line, but the GPU-less runtime cannot compile it: {first[2]}"
        raise Unsupported(first[2], place, why)


def refuse_undeclared(errors: str, headers: Path) -> None:
    """Raises if the compiler's first error is for a device function that nvcc would know."""
    first = re.search(r"(?m)^(.+?:\d+):\d+: error: (.*)", errors)
    missing = r"'(\w+)' (was not declared|is not a member|in namespace|has not been|that depend)"
    if not first or not (found := re.search(missing, first[2])):
        return
    name = found[1]
    declaration = rf"(?m)^(class {name}\b|[^/*\n]*(__device__|_DECL__|_QUALIFIER).*\b{name} *\()"
    for header in (file for pattern in DEVICE_HEADERS for file in headers.glob(pattern)):
        text = header.read_text(errors="replace")
        if name in text and re.search(declaration, text):
            raise Unsupported(name, first[1])


def refuse_undefined(errors: str, sources: Iterable[Path] = ()) -> None:
    """Raises if all that the linker misses is CUDA's."""
    missing = re.findall(r"(?m)^(?:.*ld: )?(.*?): undefined reference to [`'](.+)'", errors)
    if not missing or not all(re.fullmatch(r"cu(da)?[A-Z]\w+", name) for _, name in missing):
        return
    places = [re.match(r"(.+:\d+)?", at) for at, _ in missing if "cuda_runtime.h" not in at]
    known = [found[0] for found in places if found and found[0]]
    for source in sources:  # The linker does not see beyond a wrapper in CUDA's header.
        lines = enumerate(source.read_text("utf-8", "replace").split("\n"), 1)
        known += [f"{source}:{number}" for number, line in lines if missing[0][1] in line]
    place = known[0].removeprefix(f"{Path.cwd()}/") if known else ""
    raise Unsupported(", ".join(sorted({name for _, name in missing})), place)
