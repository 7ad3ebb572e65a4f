"""Checks a learner's answers, and shows how far through the course they are."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from synclab import paths
from synclab.console import progress_bar, say
from synclab.course.course import Course
from synclab.course.exercises import Exercise
from synclab.course.judge import Marker
from synclab.course.kit import GPU, Kit
from synclab.course.parallel import cores, in_parallel
from synclab.course.submissions import Submission
from synclab.course.verdicts import Mark, tally


@dataclass(frozen=True)
class Progress:
    course: Course
    work: dict[str, Exercise]  # The folders that hold the answers, which need not be the course's.
    seed: int

    def judge(self, kits: list[Kit]) -> list[Mark]:
        def judge_one(kit: Kit, stop: threading.Event) -> Mark:
            answer = self.work[kit.exercise].answer
            places = list(filter(Path.exists, map(answer.with_suffix, (".cpp", ".cu"))))
            return Marker(kit, self.seed, stop).grade(Submission.read(places, [kit.exercise]))

        with progress_bar() as bar:
            task = bar.add_task("Checking", total=len(kits))
            jobs = 1 if kits[0].runtime == GPU else cores()
            return in_parallel(judge_one, kits, jobs, lambda mark: bar.advance(task))

    def show(self, marks: list[Mark], saved: Mark | None = None) -> None:
        """Explains the answer that was just saved if it does not pass, or else the first such."""
        first = next((mark for mark in (saved, *marks) if mark and not mark.passed), None)
        width = max(18, *(len(mark.exercise) for mark in marks)) + 2
        for mark in marks:
            say(f"{mark.exercise:{width}}{mark.verdict}{self.partial_credit(mark)}")
            if mark is first or mark.for_review or len(marks) == 1:
                say(indent(mark.explain(), "    "))
        bar = "".join("#" if mark.passed else "." for mark in marks)
        earned = sum(map(self.course.earned, marks))
        most = sum(self.course.points(mark.exercise) for mark in marks)
        say(f"\n[{bar}] {earned:g} of {most:g} points")
        say(f"{tally(marks)}, on the {marks[0].runtime} runtime, with seed {self.seed}.")
        if kept := sum(self.course.withheld.get(mark.exercise, 0) for mark in marks):
            say(f"Checks that your instructor keeps are worth {kept:g} more.")
        if first:
            self.show_next(self.work[first.exercise])

    def partial_credit(self, mark: Mark) -> str:
        earned, most = self.course.earned(mark), self.course.points(mark.exercise)
        return f" ({earned:g} of {most:g} points)" if 0 < earned < most else ""

    def show_next(self, exercise: Exercise) -> None:
        if exercise.folder.parent == paths.EXERCISES != self.course.folder:
            say(f"{exercise.name} is built in. To solve it, work in a handout: synclab handout")
            return
        say(f"Next: edit {os.path.relpath(exercise.answer)}. The README.md beside it has the task.")
        if exercise.hints():
            say(f"For a hint: synclab check {exercise.name} --hint 1")
