"""Compiles an answer in the sandbox, reviews its object, and links it with the checks.

The compiler can read only the student's files, the handout's headers and the toolchain. The checks'
object comes into the folder after the compiler has ended, since `.incbin` would quote it.
"""

import os
import re
import shutil
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from synclab.course.definition.marks import Mark
from synclab.course.judging import messages
from synclab.course.judging.prebuilt import Checks, PrebuiltExercise, has_device_code
from synclab.course.judging.symbols import SYSTEM_CALL, may_call_the_system
from synclab.course.submissions.includes import HOME
from synclab.errors import BadInput
from synclab.gpuless.refusals import Unsupported, refuse_undefined
from synclab.toolchain.compilers import Command, Rejected
from synclab.toolchain.elf import Elf
from synclab.toolchain.limits import Limits, run_limited, scratch_folder
from synclab.toolchain.tool_files import tool_environment

BUILD = Limits(seconds=30)
OBJECT = Path("answer.o")
UNDECLARED = re.compile(r"not (?:been )?declared|not a member of|does not name a")
KNOWN_GOOD = b'#include "task.hpp"\n#include <vector>\nstd::vector<int> known_good(1);\n'
KNOWN_GOOD_KERNEL = b"__global__ void known_good_kernel(int* word) { *word = 1; }\n"
# How a task.hpp says that its exercise needs newer headers of CUDA.
TOOLKIT_TOO_OLD = re.compile(r'(?m)^\S*task\.hpp:.*#error "Toolkit too old: ([^"]*)"')


class NotBuilt(Exception):
    """There is no program to run, for the reason that a mark would give."""

    def __init__(self, verdict: str, check: str, seen: str, output: str = "") -> None:
        super().__init__(seen)
        self.reason = verdict, check, seen, output


def program_of(checks: Checks, scratch: Path) -> Path:
    return scratch / ("hidden-program" if checks.secret else "program")


@dataclass(frozen=True)
class Builder:
    prebuilt: PrebuiltExercise
    scratch: Path
    stop: threading.Event
    unchecked: set[str] = field(default_factory=set)  # Gets why nvcc could not judge the code.

    def run(self, command: Command) -> None:
        """Raises Rejected if the command refused its input."""
        prebuilt = self.prebuilt
        objects = {word.parent for word in prebuilt.link if isinstance(word, Path)}
        access = prebuilt.access(*prebuilt.handout, *objects)
        sandbox = prebuilt.policy.sandbox
        ended = run_limited(
            command, self.scratch, BUILD, self.stop, tool_environment(), sandbox, access
        )
        if ended.fault:  # What a hindered compiler says must not decide anything.
            raise NotBuilt("inconclusive", "machine", ended.fault)
        if ended.limit:
            raise NotBuilt("fail", "compile", f"The compiler {BUILD.breach(ended.limit)}.")
        if not ended.well:
            raise Rejected(ended.output)

    def write(self, sources: Mapping[str, bytes]) -> None:
        for path, text in sources.items():
            file = self.scratch / os.fsdecode(path.encode(errors="surrogateescape"))
            with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):  # x and x/y.h
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(text)
        self.hand_over(self.scratch, *self.scratch.rglob("*"))

    def hand_over(self, *files: Path) -> None:
        if (user := self.prebuilt.policy.user) is not None:
            for file in files:
                os.chown(file, user, user)

    def compile(self, answer: Path, kernels: bool) -> None:
        prebuilt = self.prebuilt.including(answer.parent) if answer.parent.name else self.prebuilt

        def run(command: Command) -> None:
            self.hand_over(*self.scratch.iterdir())  # Files are written between the steps, too.
            self.run(command)

        try:
            why = prebuilt.compile_source(answer, kernels, self.scratch / OBJECT, run)
        except Rejected as error:
            # It was tried as plain C++, which is faster, but nvcc includes headers unasked.
            if kernels or answer.suffix != ".cu" or not UNDECLARED.search(str(error)):
                raise
            why = prebuilt.compile_source(answer, True, self.scratch / OBJECT, run)
        if why:
            if prebuilt.policy.for_students:
                raise NotBuilt(
                    "inconclusive", "nvcc", f"Only nvcc can judge device code, and {why}."
                )
            self.unchecked.add(why)

    def review(self) -> None:
        answer = Elf(self.scratch / OBJECT)
        objections = list(self.prebuilt.rules.objections(answer))
        if not objections and may_call_the_system(answer):
            script = '"$0" -d --no-show-raw-insn "$1" > listing'
            self.run(["sh", "-c", script, self.prebuilt.objdump, OBJECT])
            if SYSTEM_CALL.search((self.scratch / "listing").read_bytes()):
                objections.append("raw system calls (in assembly)")
        if objections:
            listed = ", ".join(sorted(set(objections))[:10])
            raise NotBuilt(
                "flagged", "symbols", f"It reaches for what no exercise needs: {listed}."
            )
        self.prebuilt.rules.isolate(answer)
        (self.scratch / OBJECT).write_bytes(answer.data)

    def link(self, checks: Checks, flags: Command) -> None:
        program, copy = program_of(checks, self.scratch), self.scratch / checks.object.name
        shutil.copyfile(checks.object, copy)
        self.hand_over(copy)
        try:
            self.prebuilt.link_answer(OBJECT, [copy.name, *flags], Path(program.name), self.run)
        except Rejected as error:
            text = messages.link_errors_only(str(error)) if checks.secret else str(error)
            raise Rejected(text) from error
        finally:
            copy.unlink()
        os.chown(program, os.geteuid(), -1)
        program.chmod(0o700)  # Another user may read it only while it runs.
        if not os.access(program, os.X_OK):
            raise BadInput(f"programs may not run in {self.scratch.parent}. Set TMPDIR to another.")

    def build(self, answer: Path, kernels: bool, link_flags: Command) -> None:
        self.compile(answer, kernels)
        if self.prebuilt.checks:
            self.review()
        for checks in self.prebuilt.checks:
            self.link(checks, link_flags)
        os.chown(self.scratch, os.geteuid(), -1)

    def refuse_if_nothing_builds(self, kernels: bool) -> None:
        """Builds a known good source in the same way, before an answer takes the blame."""
        absent = sorted(self.prebuilt.rules.wanted)  # It does not define what an answer must.
        flags: Command = [f"--ignore-unresolved-symbol={name}" for name in absent]
        flags = [word for flag in flags for word in ("-Xlinker", flag)]
        with scratch_folder() as scratch:
            control, source = Builder(self.prebuilt, scratch, self.stop), Path("known_good.cu")
            try:
                control.write({source.name: KNOWN_GOOD + KNOWN_GOOD_KERNEL * kernels})
                control.build(source, kernels, flags)
            except (Rejected, Unsupported, NotBuilt) as error:
                if isinstance(error, NotBuilt) and error.reason[0] == "inconclusive":
                    raise
                seen = "A source that is known to be good does not build here either."
                raise NotBuilt("inconclusive", "machine", seen, control.tidy(str(error))) from error

    def tidy(self, text: str) -> str:
        """The temporary folders are the grader's business."""
        own = re.escape(f"{self.prebuilt.handout[0].parent}/")
        return re.sub(rf"{own}[^/\s]+/", "", text.replace(f"{self.scratch}/", ""))

    def explain(self, output: str, sources: Mapping[str, bytes], unused: Sequence[str]) -> NotBuilt:
        """Turns the compiler's or the linker's refusal into the reason for a mark."""
        if old := TOOLKIT_TOO_OLD.search(output):
            return NotBuilt("unsupported", "toolkit", f"This CUDA toolkit is too old: {old[1]}")
        try:
            refuse_undefined(output)
        except Unsupported as error:
            seen = f"The {self.prebuilt.runtime} runtime does not have {error.what}."
            return NotBuilt("unsupported", "link", seen)
        own, tools = [self.scratch, *self.prebuilt.handout], self.prebuilt.tool_files
        if name := messages.foreign_file(output, self.scratch, [*own, *tools]):
            seen = f"It sends the compiler to {name}, which was neither handed in nor handed out."
            return NotBuilt("flagged", "compile", seen)
        shown = self.tidy(messages.quoting_only(output, self.scratch, own))
        folders = [*self.prebuilt.handout, *(each for each in tools if each.name == "include")]
        headers = [*sources, *unused, *(file.name for each in folders for file in each.glob("*"))]
        if cause := next(messages.accidents(output, sources, headers), ""):
            return NotBuilt("unreadable", "compile", f"It does not compile. {cause}", shown)
        return NotBuilt("fail", "compile", "It does not compile.", shown)

    def build_answer(
        self, name: str, source: bytes, helpers: Mapping[str, bytes], unused: Sequence[str]
    ) -> Mark | None:
        """Gives a mark if there is no program to run. `unused` names the student's other files."""
        home = Path(HOME.format(self.prebuilt.exercise) if helpers else "")
        # The exercise's own headers are never the student's copies.
        given = self.prebuilt.handout[0]
        replaced = {str(home / file.relative_to(given)) for file in given.rglob("*")}
        sources = {path: text for path, text in helpers.items() if path not in replaced}
        sources[str(home / name)] = source
        kernels = has_device_code(sources.values())
        self.write(sources)
        try:
            try:
                self.build(home / name, kernels, [])
            except Rejected as error:
                raise self.explain(str(error), sources, unused) from error
            except Unsupported as error:
                raise NotBuilt("unsupported", "link", self.tidy(str(error))) from error
            except OSError as error:
                seen = f"The machine hindered it: {error.strerror}."
                raise NotBuilt("inconclusive", "machine", seen) from error
        except NotBuilt as error:
            return self.mark_for(error, kernels)
        return None

    def mark_for(self, error: NotBuilt, kernels: bool) -> Mark:
        try:
            if error.reason[1] in ("compile", "link"):
                self.refuse_if_nothing_builds(kernels)
        except NotBuilt as fault:
            error = fault
        verdict, check, seen, output = error.reason
        prebuilt = self.prebuilt
        return Mark(prebuilt.exercise, prebuilt.runtime, verdict, check, seen, output=output)
