"""The commands that compile and link a user's source, with every access instrumented."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from synclab.gpuless.refusals import (
    refuse_as_asked,
    refuse_includes,
    refuse_undeclared,
    refuse_undefined,
)
from synclab.gpuless.rewrite import rewrite
from synclab.gpuless.tokens import Tokens
from synclab.toolchain.compilers import Command, Rejected, Run


def has_kernels(sources: Iterable[bytes]) -> bool:
    return any(re.search(rb"__(global|device|constant|managed|host)__", s) for s in sources)


@dataclass(frozen=True)
class Compiler:
    runtime: Path  # The folder of the GPU-less runtime's source.
    headers: Path  # CUDA's.

    def compile(self, cxx: Command, source: Path, target: Path, kernels: bool, run: Run) -> None:
        """Without `kernels` it is plain C++, and compiles faster."""
        dialect = self.runtime / "dialect"
        prelude = "dialect.hpp" if kernels else "launch.hpp"
        cxx = [cxx[0], f"@{self.runtime}/compile.flags", "-isystem", dialect, *cxx[1:]]
        expand: Command = ["-E", "-dI", "-ftrack-macro-expansion=0", "-include", prelude]
        expanded = target.absolute().with_suffix(".ii")
        expanded.touch()
        try:
            # With -o, a failure would delete the text that shows which #include it came from.
            run(["sh", "-c", 'exec "$@" > "$0"', expanded, *cxx, *expand, "-x", "c++", source])
        except Rejected as errors:
            refuse_as_asked(str(errors))
            refuse_includes(Tokens(expanded.read_text("utf-8", "replace")).directives)
            raise
        text = rewrite(expanded.read_text("utf-8", "surrogateescape"))
        expanded.write_text(text, "utf-8", "surrogateescape")
        try:
            run([*cxx, "-fmax-errors=3", "-c", expanded, "-o", target])
        except Rejected as errors:
            refuse_undeclared(str(errors), self.headers)
            raise
        finally:
            expanded.unlink()

    def link(
        self,
        linker: Command,
        objects: Command,
        target: Path,
        run: Run,
        sources: Iterable[Path] = (),
    ) -> None:
        """The user's objects come first, so that their copies of templates are the ones kept."""
        flags = [f"-Wl,{flag}" for flag in (self.runtime / "link.flags").read_text().split()]
        try:
            run([linker[0], *objects, *linker[1:], *flags, "-o", target])
        except Rejected as errors:
            refuse_undefined(str(errors), sources)
            raise
