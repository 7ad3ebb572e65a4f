"""Turns a recorded stack into a place: the user's own line, and the library call beneath it."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from synclab.profile.ledger import Row

DEADLINE_S = 20
START = Path("/nowhere")
with suppress(OSError):
    START = Path.cwd()  # The command may remove it.
LARGEST_SOURCE = 4 << 20
PLUMBING = re.compile(
    r"/(lib(cuda|cupti|c|pthread|stdc\+\+|synclab_\w+|python[\d.]*)\.so|ld-)[^/]*$"
)
INSTALLED = re.compile(
    r"/(site|dist)-packages/|^/(usr/)?lib(64)?/|/lib/python[23]|/bin/python[\d.]*$"
    r"|/lib(cu(dart|blas|dnn|fft|rand|solver|sparse|tensor|file)|nv|nccl|npp|torch|c10)[^/]*$"
)
HEADERS = re.compile(
    r"^/usr/include/|/include/(c\+\+|crt|cccl|thrust|cub|cuda)/|/include/cuda\w*\.h|tmpxft_|\.stub\.c$"
)
RUNTIME = re.compile(
    r"(\w+ )?(_*cuda[A-Z]|libcudart_static|cudart::|__cudart|__(wrapper__)?device_stub"
    r"|(std|thrust|cub|cuda)::|cu(blas|dnn|fft|rand|solver|sparse)[A-Z])"
)


@dataclass(frozen=True)
class Frame:
    function: str = ""
    file: str = ""
    line: int = 0
    module: str = ""
    address: int = 0


@dataclass(frozen=True)
class Place:
    site: str  # file:line, or the best that is known.
    file: str = ""
    line: int = 0
    function: str = ""
    source: str = ""
    beneath: str = ""  # The library's innermost function.
    called: str = ""  # The one that the line itself called, where that is another.
    is_users: bool = False


def shortened(file: str) -> str:
    if inside := re.search(r".*/(?:site-packages|dist-packages|lib/python3[^/]*)/(.*)", file):
        return inside[1]
    path = Path(file)
    return str(path.relative_to(START)) if path.is_relative_to(START) else file


@cache
def lines_of(file: str) -> list[str]:
    try:
        if Path(file).is_file() and Path(file).stat().st_size <= LARGEST_SOURCE:
            return Path(file).read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except (OSError, ValueError):
        pass
    return []


@cache
def has_symbols(module: str) -> bool:
    """Without them, addr2line gives the nearest exported name. Sections' names come last."""
    try:
        with Path(module).open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 16384, 0))
            return b".symtab\0" in file.read()
    except OSError:
        return False


def at_line(frame: Frame, is_users: bool, beneath: str, called: str = "") -> Place:
    source = "".join(lines_of(frame.file)[frame.line - 1 : frame.line]).strip()[:200]
    file, line = shortened(frame.file), frame.line
    return Place(f"{file}:{line}", file, line, frame.function, source, beneath, called, is_users)


def is_launcher(frame: Frame, called: Frame) -> bool:
    """The script that pip writes for a command, or the line that starts a spawned worker."""
    line = "".join(lines_of(frame.file)[frame.line - 1 : frame.line]).strip()
    is_script = Path(frame.file).parent.name == "bin" and line.startswith("sys.exit(")
    return is_script or called.file.endswith("multiprocessing/spawn.py")


def python_place(stack: list[Frame], ends_in_users: bool) -> Place:
    """The stack is innermost first. With no line of the user's, it is the library's caller's."""

    def package(frame: Frame) -> str:
        return shortened(frame.file).partition("/")[0]

    def named(frame: Frame) -> str:
        return f"{frame.function} ({shortened(frame.file)}:{frame.line})"

    if ends_in_users and len(stack) > 1 and is_launcher(stack[-1], stack[-2]):
        stack, ends_in_users = stack[:-1], False
    callers = [index for index, frame in enumerate(stack) if package(frame) != package(stack[0])]
    index = len(stack) - 1 if ends_in_users else (callers or [0])[0]
    beneath, called = named(stack[0]) * (index > 0), named(stack[index - 1]) * (index > 1)
    return at_line(stack[index], ends_in_users, beneath, called)


def bare(function: str) -> str:
    """Without its arguments, those of its template, and its type."""
    name, changes = function.replace("(anonymous namespace)::", ""), 1
    while changes:
        name, changes = re.subn(r"<[^<>()]*>|\([^()]*\)", "", name)
    return name.removesuffix(" const").partition(" [clone")[0].rpartition(" ")[2]


def native_place(stack: list[Frame]) -> Place:
    stack = [frame for frame in stack if not PLUMBING.search(frame.module)]
    stubs = [frame.function for frame in stack if "device_stub" in frame.function]

    def is_users(frame: Frame) -> bool:
        # nvcc makes a host function with the kernel's name, and a stub that is named after it.
        name = bare(frame.function).rpartition("::")[2]
        is_kernel = any(f"{len(name)}{name}" in stub or f"_stub_{name}" in stub for stub in stubs)
        return not (
            INSTALLED.search(frame.module)
            or HEADERS.search(frame.file)
            or (RUNTIME.match(frame.function) and not frame.line)
            or (name and is_kernel)
        )

    if not stack:
        return Place("another place")
    own = [index for index, frame in enumerate(stack) if is_users(frame)]
    # A static runtime has functions with no symbol, which are taken for the one before them.
    last_runtime = max(
        (i for i, f in enumerate(stack) if re.match(r"_*cuda[A-Z]", f.function) and not f.line),
        default=-1,
    )
    own = [index for index in own if index > last_runtime]
    others = (index for index, frame in enumerate(stack) if "libcudart" not in frame.module)
    index = own[0] if own else next((i for i in others if i > last_runtime), 0)
    frame = stack[index]
    beneath = bare(stack[index - 1].function) if index else ""
    if frame.line:
        return at_line(frame, bool(own), beneath)
    module = Path(frame.module).name
    if frame.function and has_symbols(frame.module):
        site = f"{bare(frame.function)} ({module}+{frame.address:#x})"
        return Place(site, function=frame.function, beneath=beneath, is_users=bool(own))
    # With no symbols, a static runtime cannot be told from the program, so callers are named too.
    callers = stack[index : index + (4 if own else 1)]
    addresses = [f"{f.address:#x}" for f in callers if f.module == frame.module]
    return Place(f"{module}+{' < '.join(addresses)}", beneath=beneath, is_users=bool(own))


def output_of(command: list[str], lines: Iterable[str]) -> list[str]:
    """Nothing, if binutils is not installed or takes too long."""
    try:
        done = subprocess.run(
            command,
            input="".join(f"{line}\n" for line in lines),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=DEADLINE_S,
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return done.stdout.split("\n")[:-1]


class Symbols:
    """Looks each address up once."""

    def __init__(self) -> None:
        self.frames: dict[tuple[str, int], list[Frame]] = {}
        self.kernels: dict[str, str] = {}

    def look_up(self, module: str, addresses: list[int]) -> None:
        command = ["addr2line", "--addresses", "--functions", "--inlines", "--demangle"]
        lines = iter(output_of([*command, f"--exe={module}"], map(hex, addresses)))
        address = 0
        for line in lines:
            if re.fullmatch(r"0x[0-9a-f]+", line):
                address = int(line, 16)
                continue
            found = re.match(r"(.*):(\d+)", next(lines, ""))
            file, number = (found[1], int(found[2])) if found else ("", 0)
            frame = Frame(line.replace("??", ""), file if number else "", number, module, address)
            self.frames.setdefault((module, address), []).append(frame)

    def places(self, sites: list[Row], names: list[str]) -> list[Row]:
        stacks = [
            [(names[name], address) for name, address in site.get("native", []) if name >= 0]
            for site in sites
        ]
        unknown = defaultdict(set)
        for module, address in (key for stack in stacks for key in stack if key not in self.frames):
            unknown[module].add(address)
        for module, addresses in unknown.items():
            if not PLUMBING.search(module):
                self.look_up(module, sorted(addresses))
            for address in addresses:
                self.frames.setdefault((module, address), [Frame(module=module, address=address)])
        return [
            asdict(
                python_place([Frame(f, file, n) for file, f, n in site["python"]], site["users"])
                if "python" in site
                else native_place([frame for key in stack for frame in self.frames[key]])
            )
            for site, stack in zip(sites, stacks, strict=True)
        ]

    def demangled(self, names: list[str]) -> list[str]:
        if new := [name for name in names if name.startswith("_Z") and name not in self.kernels]:
            self.kernels |= zip(new, map(bare, output_of(["c++filt"], new) or new), strict=False)
        return [self.kernels.get(name) or name for name in names]
