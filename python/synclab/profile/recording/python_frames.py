"""Reads the Python frames of another process's threads, from its memory, without stopping it.

The offsets are those of tools/shared/python_stack.cpp, which the library passes on. A thread may
move on while it is read, and then its stack is given up.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from synclab.stacks.frames import Frame

DEEPEST, MAX_THREADS, MAX_CODES, LONGEST = 200, 512, 4096, 1 << 20
NEXT_THREAD, TYPE, LENGTH, STATE, BYTES = 8, 8, 16, 32, 32
OWNED_BY_INTERPRETER, TAGS = 3, 3
TAKES_ANYTHING = 4 | 8  # *args and **kwargs, among a code object's flags.


@dataclass(frozen=True)
class Layout:
    version: int
    interpreter: int
    code_type: int
    inner_frame: int
    threads: int
    tid: int
    frame: int
    previous: int
    code: int
    instruction: int
    owner: int
    file: int
    name: int
    lines: int
    first_line: int
    flags: int
    instructions: int
    ascii: int
    wide: int
    installed: list[str]  # A path with any of these in it is not the user's.


class Code(NamedTuple):
    file: str
    name: str
    first_line: int
    lines: bytes
    is_wrapper: bool


def number(data: bytes, offset: int, size: int = 8) -> int:
    return int.from_bytes(data[offset : offset + size], "little", signed=True)


def line_changes(table: bytes, version: int) -> Iterator[tuple[int, int]]:
    """Gives each stretch of instructions: its bytes, and how far its line is from the last."""
    if version == 310:
        for at in range(0, len(table) - 1, 2):
            yield table[at], 0 if table[at + 1] == 128 else number(table, at + 1, 1)
        return
    for at, first in enumerate(table):
        if first & 128:
            form, value = first >> 3 & 15, 0
            for place, byte in enumerate(table[at + 1 : at + 7] if form in (13, 14) else b""):
                value |= (byte & 63) << 6 * place
                if not byte & 64:
                    break
            change = -(value >> 1) if value & 1 else value >> 1
            yield 2 * ((first & 7) + 1), form - 10 if form in (11, 12) else change


def line_at(code: Code, offset: int, version: int) -> int:
    line = code.first_line
    for size, change in line_changes(code.lines, version):
        line, offset = line + change, offset - size
        if offset < 0:
            break
    return line


class PythonFrames:
    """Raises OSError where the memory may not be read."""

    def __init__(self, pid: int, layout: Layout) -> None:
        self.pid, self.layout = pid, layout
        self.memory = open(f"/proc/{pid}/mem", "rb", buffering=0)  # noqa: PTH123, SIM115
        self.codes: dict[tuple[int, ...], Code] = {}

    def read(self, address: int, size: int) -> bytes:
        if address <= 0 or not 0 <= size <= LONGEST:
            raise OSError("it is no address")
        return os.pread(self.memory.fileno(), size, address)

    def pointer(self, address: int) -> int:
        return number(self.read(address, 8), 0)

    def string(self, address: int) -> str:
        head = self.read(address, self.layout.ascii)
        width, is_ascii = head[STATE] >> 2 & 7, head[STATE] & 64
        start = self.layout.ascii if is_ascii else self.layout.wide
        data = self.read(address + start, min(number(head, LENGTH), 1000) * width)
        return data.decode({2: "utf-16-le", 4: "utf-32-le"}.get(width, "latin-1"), "replace")

    def states(self) -> dict[int, int]:
        """Gives each thread's state by its tid. In 3.10 only the last, the main one, is known."""
        layout, found = self.layout, {}
        state = self.pointer(layout.interpreter + layout.threads)
        for _ in range(MAX_THREADS):
            if not state:
                break
            found[self.pointer(state + layout.tid) if layout.tid else self.pid] = state
            state = self.pointer(state + NEXT_THREAD)
        return found

    def code_at(self, address: int) -> Code:
        layout = self.layout
        head = self.read(address, layout.lines + 8)
        if number(head, TYPE) != layout.code_type:
            raise OSError("it is no code")
        key = file, name, lines = tuple(
            number(head, offset) for offset in (layout.file, layout.name, layout.lines)
        )
        if key not in self.codes:
            self.codes = self.codes if len(self.codes) < MAX_CODES else {}
            self.codes[key] = Code(
                self.string(file),
                self.string(name),
                number(head, layout.first_line, 4),
                self.read(lines + BYTES, self.pointer(lines + LENGTH)),
                number(head, layout.flags, 4) & TAKES_ANYTHING == TAKES_ANYTHING,
            )
        return self.codes[key]

    def stack(self, state: int) -> tuple[tuple[Code, int], ...]:
        """Gives each frame's code and the offset of its instruction, the innermost first."""
        layout, found = self.layout, list[tuple[Code, int]]()
        frame = self.pointer(state + layout.frame)
        if frame and layout.inner_frame >= 0:
            frame = self.pointer(frame + layout.inner_frame)
        for _ in range(DEEPEST):
            if not frame:
                break
            head = self.read(frame, max(layout.instruction, layout.owner) + 8)
            if not layout.owner or number(head, layout.owner, 1) < OWNED_BY_INTERPRETER:
                code = number(head, layout.code) & ~TAGS
                if layout.instructions:
                    offset = number(head, layout.instruction) - code - layout.instructions
                else:
                    offset = 2 * number(head, layout.instruction, 4)
                found.append((self.code_at(code), offset))
            frame = number(head, layout.previous)
        return tuple(found)

    def frames(self, stack: tuple[tuple[Code, int], ...]) -> list[Frame]:
        """Leaves out libraries' wrappers, as the library does for a call's stack."""
        return [
            Frame(code.name, code.file, line_at(code, offset, self.layout.version))
            for index, (code, offset) in enumerate(stack)
            if not (index and code.is_wrapper and not self.is_users(code.file))
        ]

    def is_users(self, file: str) -> bool:
        return not any(part in file for part in self.layout.installed)
