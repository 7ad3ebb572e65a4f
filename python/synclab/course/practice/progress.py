"""Checks a learner's answers, and shows how far through the course they are."""

import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent

from synclab import paths
from synclab.console import progress_bar, say
from synclab.course.definition.course import Course
from synclab.course.definition.exercises import Exercise
from synclab.course.definition.marks import Mark, tally
from synclab.course.judging.grader import COMPILES, Grader
from synclab.course.judging.prebuilt import PrebuiltExercise
from synclab.course.submissions.submission import Submission
from synclab.lessons.path import Lesson, lessons
from synclab.toolchain.gpu import GPU
from synclab.toolchain.parallel import cores, in_parallel


def lesson_of(exercise: str) -> Lesson | None:
    owners = (it for it in lessons() if exercise in (file.parent.name for file in it.exercises))
    return next(owners, None)


def in_path_order(exercises: list[Exercise]) -> list[Exercise]:
    """Sorts by lesson, unless the course has an order or exercises of its own."""
    path = [file.parent.name for lesson in lessons() for file in lesson.exercises]
    names = [exercise.name for exercise in exercises]
    if names != sorted(names) or not set(names) <= set(path):
        return exercises
    return sorted(exercises, key=lambda exercise: path.index(exercise.name))


def to_mend(marks: list[Mark], saved: Mark | None) -> Mark | None:
    """Picks the answer that was just saved if it fails, or else the first that does."""
    faulty = [mark for mark in marks if mark.verdict != COMPILES and not mark.passed]
    return saved if saved in faulty else next(iter(faulty), None)


def say_unchecked(reasons: set[str]) -> None:
    if reasons:
        say(f"Not checked for what nvcc refuses: {'; '.join(sorted(reasons))}.")


@dataclass(frozen=True)
class Progress:
    course: Course
    work: dict[str, Exercise]  # The folders that hold the answers, which need not be the course's.
    seed: int
    unchecked: set[str] = field(default_factory=set)  # Why nvcc could not judge device code.

    def judge(self, prebuilts: list[PrebuiltExercise]) -> list[Mark]:
        checks = {exercise.name: exercise.checks for exercise in self.course.exercises}

        def judge_one(prebuilt: PrebuiltExercise, stop: threading.Event) -> Mark:
            answer = self.work[prebuilt.exercise].answer
            grader = Grader(prebuilt, self.seed, stop, unchecked=self.unchecked)
            places = list(filter(Path.exists, map(answer.with_suffix, (".cpp", ".cu"))))
            given = [file.name for file in checks.get(prebuilt.exercise, [])]
            return grader.grade(Submission.read(places, [prebuilt.exercise], given))

        with progress_bar() as bar:
            task = bar.add_task("Checking", total=len(prebuilts))
            jobs = 1 if prebuilts[0].runtime == GPU else cores()
            return in_parallel(judge_one, prebuilts, jobs, lambda mark: bar.advance(task))

    def show(self, marks: list[Mark], saved: Mark | None = None) -> bool:
        """Whether all is well. If not, it explains the answer just saved, or the first to fail."""
        judged = [mark for mark in marks if mark.verdict != COMPILES]
        first = to_mend(marks, saved)
        width = max(18, *(len(mark.exercise) for mark in marks)) + 2
        for mark in marks:
            say(f"{mark.exercise:{width}}{mark.verdict}{self.remark(mark)}")
            if mark is first or mark.for_review or len(marks) == 1:
                say(indent(mark.explain(), "    "))
        if judged:
            bar = "".join("#" if mark.passed else "." for mark in judged)
            earned = round(sum(map(self.course.earned, judged)), 2)
            most = round(sum(self.course.points(mark.exercise) for mark in judged), 2)
            say(f"\n[{bar}] {earned:g} of {most:g} points")
            say(f"{tally(judged)}, on the {marks[0].runtime} runtime, with seed {self.seed}.")
        if kept := sum(self.course.withheld.get(mark.exercise, 0) for mark in marks):
            say(f"Checks that your instructor keeps are worth {kept:g} more.")
        if first:
            self.show_next(self.work[first.exercise])
        say_unchecked(self.unchecked)
        return not first

    def remark(self, mark: Mark) -> str:
        if mark.verdict == COMPILES:
            return ". Your instructor keeps its checks."
        earned, most = self.course.earned(mark), self.course.points(mark.exercise)
        return f" ({earned:g} of {most:g} points)" if 0 < earned < most else ""

    def show_next(self, exercise: Exercise) -> None:
        if exercise.folder.parent == paths.EXERCISES != self.course.folder:
            say(f"{exercise.name} is built in. To solve it, work in a handout: synclab handout")
            return
        say(f"Next: edit {os.path.relpath(exercise.answer)}. The README.md beside it has the task.")
        if lesson := lesson_of(exercise.name):
            say(f"Its lesson: synclab lesson {lesson.key}")
        if exercise.hints():
            say(f"For a hint: synclab check {exercise.name} --hint 1")
