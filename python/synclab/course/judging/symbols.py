"""Stands between an answer's object file and the linker.

An answer shares a process with its checks, so its symbols are reviewed: what it refers to shows
what it can call, whatever macros made the source look like. Then its definitions are kept to
itself, so that the checks call their own functions and the real libraries.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from synclab.toolchain import elf
from synclab.toolchain.compilers import Toolchain, output_of
from synclab.toolchain.elf import Elf, Symbol

LIBRARIES = ("libc.so.6", "libm.so.6", "libpthread.so.0", "libstdc++.so.6", "libgcc_s.so.1")
CUDA = re.compile(r"(__)?cu(da)?[A-Z]\w+")
NEVER_NEEDED = {
    "processes": r"v?fork|Fork|clone\d?|f?exec(ve?|l[ep]?|vpe?|veat)|system|popen|proc_open|daemon"
    r"|posix_spawnp?|pidfd_\w+|forkpty|wordexp|kill|killpg|tgkill|sigqueue|ptrace|process_vm_\w+"
    r"|setsid|unshare|setns",
    "sockets": r"socket(pair)?|connect|bind|listen|accept4?|send(to|m?msg)|getaddrinfo(_a)?"
    r"|gethostby\w+|res_\w+|rcmd\w*|rexec\w*|clnt\w+",
    "the dynamic linker": r"dl(m?open|v?sym|addr1?|info|_\w+)|r_debug|rtld_\w+|getauxval",
    "raw system calls": r"syscall",
    "files": r"f?open(at)?|freopen|file_f?open|creat|setmntent|(open|scan)dir(at)?|n?ftw|glob"
    r"|fts_open|(un|sym|read)?link(at)?|remove|rename(at2?)?|(mk|rm|ch)dir(at)?|truncate"
    r"|[fl]?ch(mod|own)(at)?|shm_open|Z.*St\d+(basic_(filebuf|[io]?fstream)|__basic_file).*"
    r"|ZNK?St10filesystem.*",
    "the program's own image": r"(pkey_)?mprotect|main|start|e(nd|text|data)|executable_start"
    r"|(bss|data|ehdr)_start|DYNAMIC|\w+_array_(start|end)|stack_end|real_\w+",
}
# The C library has a function under several names, such as __open64_2 for open.
DECORATION = re.compile(r"^_*(libc_|IO_(new_)?)?|(64)?(_2|_chk|_nocancel)?(@.*)?$")
# Code in these runs before the harness has taken its keys, or is hidden from this review.
EARLY_SECTIONS = (".preinit_array", ".interp", ".dynamic", ".gnu.lto_")
# What may be a system call: syscall, sysenter and int 0x80 on x86-64, and svc on Arm.
SYSTEM_CALL_BYTES = re.compile(rb"\x0f\x05|\x0f\x34|\xcd\x80|[\x00-\x1f]\xd4")
SYSTEM_CALL = re.compile(rb"(?m):\t(?:\w+ )*(?:syscall|sysenter|int +\$0x80|svc)\b")
SUFFIX = ".answer"
GIVES_THE_VERDICT = {"pass", "report_on", "key_for"}  # No header makes these an answer's to call.
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


@cache
def library_names(tools: Toolchain) -> frozenset[str]:
    files = (Path(output_of(tools.cxx, f"-print-file-name={name}").strip()) for name in LIBRARIES)
    tables = (Elf(file).symbols(elf.DYNSYM) for file in files if file.is_absolute())
    return frozenset(symbol.name for table in tables for symbol in table)


def global_symbols(objects: Iterable[Path]) -> list[Symbol]:
    tables = (Elf(file).symbols() for file in objects)
    return [symbol for table in tables for symbol in table if symbol.binding != elf.LOCAL]


def name_parts(symbol: str) -> list[str]:
    """Gives ['harness', 'pass'] for _ZN7harness4passEv, and ['std'] for all that is in std."""
    start = re.match(r"_Z[A-Z]*?(?=\d|S[a-z])", symbol)
    if not start:
        return [symbol]
    parts, at = [], start.end()
    while length := re.match(r"\d{1,4}", symbol[at:]):
        at += length.end() + int(length[0])
        parts.append(symbol[at - int(length[0]) : at])
        if "N" not in start[0]:  # It is in no namespace or class, so its parameters follow.
            break
    return parts or ["std"]


def is_of_the_library(symbol: str) -> bool:
    """Whether it is a template of the C++ library, or what the compiler keeps of a type."""
    return name_parts(symbol)[0] in ("std", "__gnu_cxx") or symbol.startswith(
        ("_ZTI", "_ZTS", "_ZTV", "DW.ref.")
    )


def words_in(code: str) -> set[str]:
    return set(re.findall(r"\w+", COMMENT.sub(" ", code)))


def may_call_the_system(answer: Elf) -> bool:
    """Looks for a system call's bytes. They may also lie within another instruction."""
    code = (answer.content(each) for each in answer.sections if each.flags & elf.EXECUTABLE)
    return any(map(SYSTEM_CALL_BYTES.search, code))


@dataclass(frozen=True)
class LinkRules:
    """What one exercise's answer may define and use."""

    wanted: frozenset[str] = frozenset()  # The checks expect these of the answer.
    strong: frozenset[str] = frozenset()  # The checks, the harness or the runtime define these,
    defined: frozenset[str] = frozenset()  # or these, counting inline ones.
    internal: frozenset[str] = frozenset()  # Those among them that no given header names.
    taken: frozenset[str] = frozenset()  # Any name that they or the libraries use.
    allowed: frozenset[str] = frozenset()  # The functions that the task's own headers name.

    @staticmethod
    def of(
        checks: list[Symbol], rest: list[Symbol], libraries: frozenset[str], task: str, dialect: str
    ) -> "LinkRules":
        """`task` is the text of task.hpp and its headers, and `dialect` of the runtime's."""
        ours, given, built_in = checks + rest, words_in(task), words_in(dialect)

        def is_given(name: str) -> bool:
            parts = set(name_parts(name))
            if "harness" in parts and parts & GIVES_THE_VERDICT:
                return False
            of_runtime = name not in in_checks and "harness" not in parts and parts <= built_in
            return is_of_the_library(name) or parts <= given or of_runtime

        defined = {symbol.name for symbol in ours if symbol.defined}
        # The runtime's C functions are CUDA's, the C library's and the compiler's hooks.
        in_checks = {each.name for each in checks if each.strong}
        named = in_checks | {
            name for name in defined if name.startswith("_Z") and name not in libraries
        }
        needed = {symbol.name for symbol in checks} - defined - libraries
        return LinkRules(
            wanted=frozenset(name for name in needed if not CUDA.fullmatch(name)),
            strong=frozenset(symbol.name for symbol in ours if symbol.strong),
            defined=frozenset(defined),
            internal=frozenset(name for name in named if not is_given(name)),
            taken=libraries | {symbol.name for symbol in ours},
            allowed=frozenset(re.findall(r"(\w+)\(", task)),
        )

    def is_shared(self, symbol: Symbol) -> bool:
        """Whether it is an inline variable, of which the answer and the checks need one copy."""
        inline = not symbol.strong and symbol.name in self.defined
        return inline and symbol.kind in (elf.OBJECT, elf.TLS) and not self.is_own(symbol)

    def is_own(self, symbol: Symbol) -> bool:
        """Whether the answer keeps its copy, even if the checks have one of that name."""
        return symbol.name in self.internal or is_of_the_library(symbol.name)

    def objections(self, answer: Elf) -> Iterator[str]:
        """What it reaches for that no exercise needs."""
        for section in answer.sections:
            name = answer.name_of(section)
            if section.kind == elf.PREINIT_ARRAY or name.startswith(EARLY_SECTIONS):
                yield "code that runs before the checks start"
        for symbol in answer.symbols():
            if symbol.kind == elf.IFUNC:
                yield "code that runs before the checks start"
            elif symbol.binding != elf.LOCAL and (objection := self.objection_to(symbol)):
                yield objection

    def objection_to(self, symbol: Symbol) -> str:
        name, parts = symbol.name, name_parts(symbol.name)
        # A weak definition gives way to a strong one, and so is a reference too.
        refers = not symbol.defined or (not symbol.strong and name in self.strong)
        intrudes = symbol.strong and parts[0] == "harness" and name not in self.wanted
        if (refers and name in self.internal) or intrudes:
            return f"the checks' own code ({'::'.join(parts)})"
        if symbol.defined and "@" in name:
            return f"the dynamic linker ({name})"
        plain = DECORATION.sub("", name)
        if refers and plain not in self.allowed:
            for kind, names in NEVER_NEEDED.items():
                if re.fullmatch(names, plain):
                    return f"{kind} ({'the C++ library' if name.startswith('_Z') else plain})"
        return ""

    def isolate(self, answer: Elf) -> None:
        """Edits the object so that nothing in it takes the place of anything outside it.

        A second definition of one of `strong` stays, for the linker to refuse.
        """
        private = []
        for symbol in answer.symbols():
            name = symbol.name
            if not symbol.defined or symbol.binding == elf.LOCAL or name in self.wanted:
                continue
            if self.is_shared(symbol):
                answer.undefine(symbol)
            elif name not in self.strong and (name in self.taken or CUDA.fullmatch(name)):
                private.append(symbol)
        answer.rename(private, SUFFIX)
        answer.keep_groups_apart()
