"""Gives one student's answer to one exercise its mark.

prebuilt.py compiles all but the answer, once. building.py compiles the answer, has symbols.py
review it, and links it. running.py runs it. All three follow the policy of policy.py.
"""

import shutil
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

from synclab.course.definition.marks import Mark
from synclab.course.judging.building import Builder
from synclab.course.judging.prebuilt import PrebuiltExercise
from synclab.course.judging.running import RUN, TRIES, run_program
from synclab.course.submissions.includes import HOME
from synclab.course.submissions.places import Unreadable
from synclab.course.submissions.submission import Submission
from synclab.errors import BadInput
from synclab.toolchain.cache import digest
from synclab.toolchain.limits import MIB, scratch_folder

COMPILES = "compiles"  # In place of a verdict, where the handout has no checks.
# An answer that is right on a GPU can fail these without one, where its kernels are far slower.
BEYOND_THE_MODEL = ("compile", "hangs", "time", "memory", "threads")


def seed_of(student: str) -> int:
    """Gives a student a seed that is short enough to type, and to survive a spreadsheet."""
    return int(digest(student), 16) % 10**9


def with_order(on_gpu: Mark, order: Mark) -> Mark:
    """A run on a GPU shows only the races that happened, so a GPU-less one has its say too."""
    if on_gpu.for_review:
        return on_gpu
    too_much = order.verdict == "fail" and order.check in BEYOND_THE_MODEL
    if too_much or order.verdict == "unsupported":
        seen = f"{on_gpu.seen}\nThat was on the GPU, and its order was not checked. {order.seen}"
        if on_gpu.passed or any(on_gpu.parts.values()):  # A race may yet cost it those points.
            return replace(on_gpu, verdict="unsupported", check="order", seen=seen, parts={})
        return replace(on_gpu, seen=seen)
    parts = {name: ok and order.parts.get(name, ok) for name, ok in on_gpu.parts.items()}
    decides = order if on_gpu.passed or order.verdict == "fail" else on_gpu
    return replace(decides, runtime=on_gpu.runtime, parts={} if decides.for_review else parts)


@dataclass(frozen=True)
class Grader:
    prebuilt: PrebuiltExercise
    seed: int
    stop: threading.Event
    helpers: dict[str, bytes] = field(default_factory=dict)  # The student's headers, by path.
    unused: tuple[str, ...] = ()  # The student's sources that nothing includes.
    unchecked: set[str] = field(default_factory=set)  # Gets why nvcc could not judge the code.

    def mark(self, verdict: str, check: str, seen: str, output: str = "") -> Mark:
        prebuilt = self.prebuilt
        return Mark(prebuilt.exercise, prebuilt.runtime, verdict, check, seen, output=output)

    def fingerprint(self, source: bytes) -> str:
        helpers = (digest(path, text) for path, text in self.helpers.items())
        return digest(
            source, self.prebuilt.version, self.prebuilt.runtime, str(self.seed), *helpers
        )

    def grade(self, submission: Submission, earlier: Mark | None = None) -> Mark:
        """Keeps the earlier mark if nothing that it depends on has changed."""
        exercise, unused = self.prebuilt.exercise, tuple(submission.unmatched())
        try:
            source = submission.answer(exercise)
        except Unreadable as error:
            return self.mark("unreadable", "file", str(error))
        if source is None:
            seen = f"No {exercise}.cpp or .cu was submitted."
            seen += f" Is it under another name, such as {unused[0]}?" if unused else ""
            return self.mark("missing", "file", seen)
        grader = replace(self, helpers=submission.helpers.get(exercise, {}), unused=unused)
        # Whether an answer builds also depends on the compiler, which may have been mended since.
        settled = earlier and earlier.verdict != "inconclusive" and earlier.check != "compile"
        if earlier and settled and earlier.fingerprint == grader.fingerprint(source):
            return earlier
        name = submission.found[exercise][source]
        return grader.judge(source, ".cu" if name.lower().endswith(".cu") else ".cpp")

    def judge(self, source: bytes, suffix: str = ".cpp") -> Mark:
        for _ in range(TRIES):
            with scratch_folder() as scratch:
                # A full disk would look like an answer that does not compile.
                if shutil.disk_usage(scratch).free < RUN.disk_mib * MIB:
                    raise BadInput(f"{scratch.parent} is nearly full. Make room, or set TMPDIR.")
                unbuilt = self.build(source, scratch, suffix)
                mark = unbuilt or self.run_every_part(scratch)
            if not unbuilt or unbuilt.check != "machine":
                break
        if self.prebuilt.order and not unbuilt:
            mark = with_order(
                mark, replace(self, prebuilt=self.prebuilt.order).judge(source, suffix)
            )
        home = HOME.format(self.prebuilt.exercise) + "/"  # That folder is the grader's business.
        seen, output = mark.seen.replace(home, ""), mark.output.replace(home, "")
        return replace(mark, seen=seen, output=output, fingerprint=self.fingerprint(source))

    def build(self, source: bytes, scratch: Path, suffix: str = ".cpp") -> Mark | None:
        """Gives a mark if there is no program to run."""
        name = self.prebuilt.exercise + suffix
        if b"\0" in source:
            return self.mark("unreadable", "file", f"{name} is not plain text. Save it as UTF-8.")
        builder = Builder(self.prebuilt, scratch, self.stop, self.unchecked)
        mark = builder.build_answer(name, source, self.helpers, self.unused)
        if not mark and not self.prebuilt.checks:
            return self.mark(COMPILES, "", "Nothing was run.")
        return mark

    def run_every_part(self, scratch: Path) -> Mark:
        return run_program(self.prebuilt, scratch, self.seed, self.stop)
