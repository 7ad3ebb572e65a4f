"""Reads the sections and symbols of a 64-bit little-endian ELF file, and edits an object's symbols.

The layouts and numbers are those of elf.h.
"""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

SECTION, SYMBOL = struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ")
SYMTAB, DYNSYM, PREINIT_ARRAY, GROUP = 2, 11, 16, 17
EXECUTABLE = 4
LOCAL, GLOBAL, WEAK, UNIQUE = 0, 1, 2, 10
OBJECT, TLS, IFUNC = 1, 6, 10


class Section(NamedTuple):
    name_at: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


@dataclass(frozen=True)
class Symbol:
    name: str
    kind: int
    binding: int
    defined: bool
    offset: int  # Of its entry in the file.

    @property
    def strong(self) -> bool:
        """Whether it is a definition that tolerates no other. An inline function's does."""
        return self.defined and self.binding == GLOBAL


class Elf:
    def __init__(self, file: Path) -> None:
        self.data = data = bytearray(file.read_bytes())
        (self.headers_at,) = struct.unpack_from("<Q", data, 0x28)
        count, names = struct.unpack_from("<HH", data, 0x3C)
        first = self.section(0)  # It holds both numbers if they are too large for the header.
        self.sections = [self.section(index) for index in range(count or first.size)]
        self.section_names = self.sections[first.link if names == 0xFFFF else names]

    def section(self, index: int) -> Section:
        return Section(*SECTION.unpack_from(self.data, self.headers_at + index * SECTION.size))

    def content(self, section: Section) -> bytes:
        return bytes(self.data[section.offset : section.offset + section.size])

    def text(self, strings: Section, at: int) -> str:
        start = strings.offset + at
        return self.data[start : self.data.index(0, start)].decode("latin-1")

    def name_of(self, section: Section) -> str:
        return self.text(self.section_names, section.name_at)

    def symbols(self, table_kind: int = SYMTAB) -> list[Symbol]:
        symbols = []
        for table in (section for section in self.sections if section.kind == table_kind):
            for offset in range(table.offset, table.offset + table.size, SYMBOL.size):
                name_at, info, _, place, _, _ = SYMBOL.unpack_from(self.data, offset)
                name = self.text(self.sections[table.link], name_at)
                symbols.append(Symbol(name, info & 15, info >> 4, place != 0, offset))
        return symbols

    def undefine(self, symbol: Symbol) -> None:
        """Turns a definition into a reference to another object's."""
        name_at, _, other, _, _, _ = SYMBOL.unpack_from(self.data, symbol.offset)
        info = GLOBAL << 4 | symbol.kind
        SYMBOL.pack_into(self.data, symbol.offset, name_at, info, other, 0, 0, 0)

    def rename(self, symbols: Iterable[Symbol], suffix: str) -> None:
        """The table of names grows, and so moves to the end of the file."""
        index = next(section.link for section in self.sections if section.kind == SYMTAB)
        names = bytearray(self.content(self.sections[index]))
        for symbol in symbols:
            struct.pack_into("<I", self.data, symbol.offset, len(names))
            names += f"{symbol.name}{suffix}\0".encode("latin-1")
        self.sections[index] = self.sections[index]._replace(offset=len(self.data), size=len(names))
        SECTION.pack_into(self.data, self.headers_at + index * SECTION.size, *self.sections[index])
        self.data += names

    def weaken_unique_symbols(self) -> None:
        """Outside its group, an inline variable would otherwise clash with another's copy."""
        for symbol in self.symbols():
            if symbol.binding == UNIQUE:
                self.data[symbol.offset + 4] = WEAK << 4 | symbol.kind

    def keep_groups_apart(self) -> None:
        """The linker then drops no other object's copy of an inline function for this one's."""
        for section in self.sections:
            if section.kind == GROUP:
                struct.pack_into("<I", self.data, section.offset, 0)  # Clears GRP_COMDAT.
