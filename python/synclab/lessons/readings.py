"""What a run has to show in the lessons, and the words that say whose run it is."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from synclab.catalog import lab_named, labs
from synclab.claims.verdicts import Verdict, judge_all
from synclab.draw import Sheet
from synclab.lessons import blocks
from synclab.results import Run
from synclab.results.conditions import TIMED, spoilers

RECORDED_H100 = "Recorded H100"


@dataclass
class Readings:
    run: Run
    sheets: dict[str, Sheet]  # The figures that the report draws, by name.

    @property
    def is_the_recording(self) -> bool:
        """Whether this is the run that the Markdown itself shows."""
        return self.run.recorded and self.run.name == "h100"

    @property
    def gpu(self) -> str:
        return self.run.machine.get("gpu_name", "an unknown GPU")

    @property
    def whose(self) -> str:
        return "this recorded run" if self.run.recorded else "your run"

    @property
    def label(self) -> str:
        if self.is_the_recording:
            return RECORDED_H100
        return f"{'Recorded run' if self.run.recorded else 'Your run'}: {self.gpu}"

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return judge_all(self.run)

    def summary(self, choice: str) -> str:
        with suppress(*blocks.CANNOT_FILL, ZeroDivisionError):
            return blocks.summary(choice, self.run)
        return ""

    def spoiled(self, lab: str) -> str:
        """Why the lab's times cannot be trusted, if they cannot."""
        result = self.run.labs.get(lab)
        return " ".join(c.cause for c in spoilers(self.run, result, TIMED)) if result else ""

    def why_absent(self, lab: str) -> str:
        if lab in self.run.failures:
            return f"Not measured: {lab} failed in {self.whose}."
        return f"Not measured in {self.whose}."


def lab_of_figure(name: str) -> str:
    """Empty if no lab draws such a figure."""
    return next((lab.name for lab in labs().values() for c in lab.charts if c.name == name), "")


def lab_of_summary(choice: str) -> str:
    with suppress(*blocks.CANNOT_FILL):
        return lab_named(choice.partition(".")[0])
    return ""
