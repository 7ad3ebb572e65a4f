"""Proves exercises: each starter fails, each solution passes, and each known wrong answer fails."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from synclab.course.definition.exercises import Exercise
from synclab.course.definition.marks import Mark
from synclab.course.judging.grader import Grader
from synclab.course.judging.prebuilt import PrebuiltExercise
from synclab.course.submissions.submission import Submission
from synclab.errors import BadInput
from synclab.toolchain.gpu import GPU
from synclab.toolchain.parallel import cores, in_parallel

ROLES = {"solution": "solution", "right": "solution", "wrong": "wrong", "cheat": "wrong"}


@dataclass(frozen=True)
class Sample:
    """An answer whose verdict is known beforehand."""

    exercise: Exercise
    file: Path
    role: str  # starter, solution or wrong

    def submission(self) -> Submission:
        """Wraps the file as if a student had handed it in."""
        given = [file.name for file in self.exercise.checks]
        submission = Submission([self.exercise.name], given=given, beside=self.file.parent)
        submission.add_file(self.exercise.name + self.file.suffix, lambda: self.file.open("rb"), 0)
        submission.choose_answers()
        return submission

    def fault(self, mark: Mark) -> str:
        """How the mark differs from the one that is due. Empty if it does not."""
        if mark.for_review and not (mark.verdict == "flagged" and self.role == "wrong"):
            return "could not be judged"
        if self.role == "solution":
            return "" if mark.passed else "does not pass its checks"
        if mark.passed:
            return "passes its checks" + ", so it is a solution" * (self.role == "starter")
        named = re.search(r"// *Fails: *(\w+)", self.file.read_text("utf-8", "replace"))
        if named and self.role == "wrong":
            failed = [mark.check, *failed_parts(mark)]
            return "" if named[1] in failed else f"does not fail {named[1]}"
        return "does not run" if mark.check in ("compile", "crash") else ""


@dataclass(frozen=True)
class Attempt:
    sample: Sample
    seed: int
    mark: Mark  # The first that was not as due, or else the last.
    unchecked: frozenset[str] = frozenset()  # Why nvcc could not judge its device code.

    @property
    def fault(self) -> str:
        return self.sample.fault(self.mark)


def failed_parts(mark: Mark) -> list[str]:
    return [name for name, passed in mark.parts.items() if not passed]


def starter_of(exercise: Exercise) -> Sample:
    if not exercise.answer.is_file():
        raise BadInput(f"{exercise.folder} needs a starter: {exercise.name}.cu or .cpp")
    for header in exercise.with_headers(exercise.answer)[1:]:
        if header not in exercise.checks:
            raise BadInput(f"the grader would lack {header}. Include it in task.hpp too.")
    return Sample(exercise, exercise.answer, "starter")


def samples_of(exercise: Exercise) -> list[Sample]:
    samples = [starter_of(exercise)]
    folder = exercise.folder / "instructor"
    for file in sorted(folder.rglob("[!.]*")):
        if file.suffix in (".cpp", ".cc", ".cu"):
            name = str(file.relative_to(folder)).lower()
            role = next((ROLES[start] for start in ROLES if name.startswith(start)), None)
            if not role:
                raise BadInput(f"should {file} pass? Start its name with solution or with wrong.")
            samples.append(Sample(exercise, file, role))
    if all(sample.role != "solution" for sample in samples):
        raise BadInput(f"{exercise.name} has no solution: {folder / 'solution.cu'} or .cpp")
    return samples


def try_samples(
    samples: list[Sample],
    prebuilts: list[PrebuiltExercise],
    seeds: int,
    on_attempt: Callable[[Attempt], None] = lambda attempt: None,
) -> list[Attempt]:
    prebuilt_of = {prebuilt.exercise: prebuilt for prebuilt in prebuilts}

    def try_one(sample: Sample, stop: threading.Event) -> Attempt:
        grader = Grader(prebuilt_of[sample.exercise.name], 0, stop)
        for seed in range(seeds):
            mark = replace(grader, seed=seed).grade(sample.submission())
            if sample.fault(mark):
                break
        return Attempt(sample, seed, mark, frozenset(grader.unchecked))

    return in_parallel(try_one, samples, 1 if prebuilts[0].runtime == GPU else cores(), on_attempt)
