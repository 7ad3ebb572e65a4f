"""The labs that this package knows. Each module lab_*.py describes one, as its LAB."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path

from .charts import Panel
from .conditions import Reading
from .errors import BadInput, Missing
from .estimates import Finding
from .results import LabResult

Rule = Callable[[LabResult], Finding]
Panels = Callable[[LabResult], Sequence[Panel]]
Summary = Callable[[LabResult], str]

RANGE = "Marks are trimmed means of the repetitions; thin lines span them all."
SAMPLED = "Marks are medians of all samples; thin lines span their middle 80%."
TIMELINE = "Measured timestamps, with no profiler. The shortest spans are widened to be seen."


@dataclass(frozen=True)
class Claim:
    id: str
    text: str
    lab: str
    rests_on: Reading
    rule: str
    if_holds: str
    if_fails: str
    decide: Rule


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    note: str
    make: Panels

    def panels(self, result: LabResult) -> list[Panel]:
        """Those for which the run has data."""
        try:
            return [panel for panel in self.make(result) if not panel.is_empty()]
        except Missing:
            return []
        except (KeyError, ValueError) as error:
            raise BadInput(
                f"{result.name}.json has a case that the figure {self.name} does not know "
                f"({error}). If a newer synclab wrote it, update this one."
            ) from error


@dataclass
class Lab:
    name: str
    question: str
    charts: list[Chart] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    summaries: list[Summary] = field(default_factory=list)

    def figure(self, title: str, note: str = RANGE) -> Callable[[Panels], Panels]:
        """The function's name ends the figure's file name."""

        def add(make: Panels) -> Panels:
            self.charts.append(Chart(f"{self.name}_{make.__name__}", title, note, make))
            return make

        return add

    def claim(
        self, id: str, text: str, rests_on: Reading, *, rule: str, holds: str, fails: str
    ) -> Callable[[Rule], Rule]:
        """`holds` and `fails` say why, for each way in which it can come out."""

        def add(decide: Rule) -> Rule:
            self.claims.append(Claim(id, text, self.name, rests_on, rule, holds, fails, decide))
            return decide

        return add

    def summary(self, sentence: Summary) -> Summary:
        """A sentence that is computed from the lab's results."""
        self.summaries.append(sentence)
        return sentence

    def summarize(self, result: LabResult) -> Iterator[str]:
        for sentence in self.summaries:
            with suppress(Missing, ZeroDivisionError):
                yield sentence(result)


@cache
def labs() -> dict[str, Lab]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    found = [import_module(f".{name}", __package__).LAB for name in names if name[:4] == "lab_"]
    return {lab.name: lab for lab in sorted(found, key=lambda lab: lab.name)}


def lab_named(choice: str) -> str:
    """Takes 02_schedule_modes, 02, 2 or schedule_modes."""
    for name in labs():
        number, _, title = name.partition("_")
        if choice in (name, number, number.lstrip("0"), title or name):
            return name
    raise BadInput(f"there is no lab {choice!r}. The labs are: {', '.join(labs())}")
