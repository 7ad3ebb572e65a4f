"""Runs `grade` without compiling anything: an answer's text says what it earns."""

import json
from dataclasses import replace

from classes import lay_out, table

from synclab.cli import grade as grade_command
from synclab.course.judging.grader import Grader
from synclab.course.judging.prebuilt import PrebuiltExercise

SETTINGS = b"""name = "Week 1"
due = 2026-10-05T12:00:00Z
[exercises.01_timer]
points = 2
written_points = 1
[exercises.20_pipe]
checks = { order = 3, values = 1.5 }
"""
T, P = "01_timer.cpp", "20_pipe.cpp"


class Grading:
    """Runs `grade` in a folder, and notes each answer that is judged."""

    def __init__(self, folder, monkeypatch):
        own = {"check.cpp": b"CHECK(order) {}\nCHECK(values) {}\n", "task.hpp": b""}
        lay_out(folder / "course/20_pipe", own | {P: b"// Starter"})
        lay_out(folder / "course", {"course.toml": SETTINGS})
        monkeypatch.chdir(folder)
        monkeypatch.setattr(grade_command, "prepare_for", self.prebuilts)
        monkeypatch.setattr(Grader, "build", lambda judge, source, *_: self.build(judge, source))
        self.folder, self.out = folder, folder / "class-grades"
        self.version, self.judged = "1", []
        self.verdict_for = lambda exercise, source: source.decode().split()[0]

    def __call__(self, files=None, *choices, export="class", roster=None, **options):
        lay_out(self.folder / export, files or {})
        if isinstance(roster, str):
            (self.folder / "roster.csv").write_text(roster)
            roster = self.folder / "roster.csv"
        options = {"course": self.folder / "course", "out": self.out, "roster": roster} | options
        grade_command.grade(self.folder / export, list(choices), no_sandbox=True, **options)
        return table(self.out)

    def prebuilts(self, exercises, runtime, policy):
        return [
            PrebuiltExercise(exercise.name, "gpu-less", self.version, [], [])
            for exercise in exercises
        ]

    def build(self, grader, source):
        self.judged.append((grader.prebuilt.exercise, grader.seed))
        verdict = self.verdict_for(grader.prebuilt.exercise, source)
        if verdict in ("order", "values"):
            mark = grader.mark("fail", "race", f"{verdict}: <b>Wrong</b>.")
            return replace(mark, parts={"order": True, "values": True, verdict: False})
        return grader.mark(verdict, "waits", f"It was {verdict}.", "Its output.")

    def enter(self, text):
        (self.out / "marks.csv").write_text(text)

    def record(self, student):
        return json.loads((self.out / f"records/{student}.json").read_text())


def column(rows, *names):
    return {student: " ".join(row[name] for name in names) for student, row in rows.items()}
