"""Asks binutils for the functions and lines behind addresses, and for kernels' names."""

import os
import re
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from synclab.stacks.frames import Frame

DEADLINE_S = 20


@cache
def has_symbols(module: str) -> bool:
    """Without them, addr2line gives the nearest exported name. Sections' names come last."""
    try:
        with Path(module).open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 16384, 0))
            return b".symtab\0" in file.read()
    except OSError:
        return False


def short_name(function: str) -> str:
    """Leaves out a function's arguments, those of its template, and its type."""
    name, changes = function.replace("(anonymous namespace)::", ""), 1
    while changes:
        name, changes = re.subn(r"<[^<>()]*>|\([^()]*\)", "", name)
    return name.removesuffix(" const").partition(" [clone")[0].rpartition(" ")[2]


def output_of(command: list[str], lines: Iterable[str]) -> list[str]:
    """Gives nothing if binutils is not installed or takes too long."""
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

    def frames_at(self, module: str, address: int) -> list[Frame]:
        """Gives the innermost first. There are several where a function was inlined."""
        return self.frames.setdefault((module, address), [Frame(module=module, address=address)])

    def demangled(self, names: list[str]) -> list[str]:
        if new := [name for name in names if name.startswith("_Z") and name not in self.kernels]:
            self.kernels |= zip(
                new, map(short_name, output_of(["c++filt"], new) or new), strict=False
            )
        return [self.kernels.get(name) or name for name in names]
