"""Asks nvcc whether a source is valid CUDA. It needs no GPU for that."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from synclab.gpuless.tokens import Token, Tokens
from synclab.toolchain.compilers import Command, Rejected, Run

ARCHITECTURE = 90  # The compute capability that the GPU-less runtime reports.
INSTALL = "pip install 'nvidia-cuda-nvcc==13.*' 'nvidia-cuda-cccl==13.*'"
NOT_FOUND = f"nvcc was not found ({INSTALL})"
KNOWN_GOOD = "__global__ void kernel(int* out) { *out = 1; }\n"
BUILT_IN = "__device_builtin_variable_"  # What nvcc calls threadIdx and its kin in host code.


class CannotJudge(Exception):
    """The message says why nvcc's refusal is no fault of the source."""


def nvcc_for_checking(nvcc: str, cxx: Command) -> Command:
    """The command for nvcc that has the user's flags out of a command for g++."""
    command: Command = [nvcc, "-ccbin", cxx[0], f"-arch=sm_{ARCHITECTURE}", "-x", "cu", "-w"]
    command += ["--extended-lambda", "-allow-unsupported-compiler"]
    words = list(map(str, cxx))
    for before, word in pairwise(words):
        if before in ("-I", "-D") or word.startswith(("-I", "-D", "--expt-")):
            command.append(word)
    standards = [word for word in words if word.startswith("-std=")]
    return [*command, *standards[-1:]]


@dataclass(frozen=True)
class Nvcc:
    command: Command  # With the user's flags.
    source: Path
    output: Path
    run: Run

    def check(self, directives: list[Token], wholly: bool = False) -> None:
        """Raises Rejected if nvcc refuses the source. Unless `wholly`, it compiles no host code."""
        try:
            self.compile("-c" if wholly else "-cuda")
        except Rejected as errors:
            self.prove_itself(str(errors), directives)
            raise Rejected(in_gcc_style(str(errors))) from errors
        if not wholly:
            self.refuse_built_ins_on_the_host()

    def compile(self, stage: str) -> None:
        command = [*self.command, stage, "-o", self.output, self.source]
        try:
            self.run(command)
        except Rejected as errors:
            # Only now, since with this flag nvcc leaves the limit of shared memory to its linker.
            if not re.search("Unresolved extern|separate compilation|-rdc=false", str(errors)):
                raise
            self.run([*command, "-rdc=true"])

    def prove_itself(self, errors: str, directives: list[Token]) -> None:
        """Raises CannotJudge unless it builds a right kernel with the same standard headers."""
        if found := re.search(r"fatal error: (\S+): No such file", errors):
            raise CannotJudge(f"nvcc did not find {found[1]} ({INSTALL})")
        includes = (re.match(r"#include <[a-z_]+>", each.text) for each in directives)
        known_good = self.output.with_suffix(".cu")
        known_good.write_text("".join(f"{found[0]}\n" for found in includes if found) + KNOWN_GOOD)
        try:
            self.run([*self.command, "-cuda", "-o", self.output, known_good])
        except Rejected as error:
            first = re.search(r"(?:error|fatal)\W*(.*)", str(error))
            cause = f" ({first[1].strip()})" if first else ""
            raise CannotJudge(f"nvcc cannot build a right kernel with this g++{cause}") from error

    def refuse_built_ins_on_the_host(self) -> None:
        """nvcc leaves this to the linker, and so allows it in a function that is never used."""
        text = self.output.read_text("utf-8", "replace")
        if text.count(BUILT_IN) == len(re.findall(rf"extern .*{BUILT_IN}\w+;", text)):
            return
        self.compile("-c")
        built = self.output.read_bytes()
        for token in Tokens(text).all:
            is_use = token.text.startswith(BUILT_IN) and "launch_parameters.h" not in token.place
            if is_use and token.text.encode() in built:
                name = token.text.removeprefix(BUILT_IN)
                raise Rejected(f"{token.place}: error: {name} exists only in device code.")


def in_gcc_style(errors: str) -> str:
    """With places as file:line, which editors and the reports use."""
    return re.sub(r"(?m)^(\S.*?)\((\d+)\): (?=error|warning|note)", r"\1:\2: ", errors).strip()
