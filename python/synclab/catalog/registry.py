"""The labs that this package knows. Each module plots/lab_*.py describes one, as its LAB."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module

from synclab import paths
from synclab.catalog.aims import Target
from synclab.catalog.charts import Lines, Panel
from synclab.errors import BadInput, Missing
from synclab.results import Case, Run
from synclab.results.conditions import Reading
from synclab.results.estimates import Finding
from synclab.results.model import LabResult

Rule = Callable[[LabResult], Finding]
Panels = Callable[[LabResult], Sequence[Panel]]
Summary = Callable[[LabResult], str]
Aim = Callable[[Run], Iterator[Target]]
WaitCosts = Callable[[LabResult, int], Sequence[Case]]

RANGE = "Marks are trimmed means of the repetitions; thin lines span them all."
SAMPLED = "Marks are medians of all samples; thin lines span their middle 80%."
UNSAMPLED = (
    "With no raw samples, marks are medians of the repetitions; thin lines span 80% of them."
)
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

    def note_for(self, panels: Sequence[Panel]) -> str:
        lines = (line for panel in panels if isinstance(panel, Lines) for line in panel.series)
        kinds = {point.has_samples for line in lines for point in line.points}
        if False not in kinds:
            return self.note
        return self.note.replace(SAMPLED, f"{SAMPLED} {UNSAMPLED}" if True in kinds else UNSAMPLED)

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
    tips: dict[Summary, Reading] = field(default_factory=dict)
    aims: list[Aim] = field(default_factory=list)
    costs: list[WaitCosts] = field(default_factory=list)
    headlines: dict[tuple[str, str], str] = field(default_factory=dict)  # By case and metric.
    by_default: bool = True  # Whether `synclab run` takes it without being asked.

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
        """A sentence or a small table, in Markdown, that is computed from the lab's results."""
        self.summaries.append(sentence)
        return sentence

    def tip(self, rests_on: Reading) -> Callable[[Summary], Summary]:
        """A sentence for the report's first screen. It is left out if such readings are spoiled."""

        def add(sentence: Summary) -> Summary:
            self.tips[sentence] = rests_on
            return sentence

        return add

    def aim(self, targets: Aim) -> Aim:
        """Limits that the report shows as met or missed."""
        self.aims.append(targets)
        return targets

    def wait_costs(self, cases: WaitCosts) -> WaitCosts:
        """For a kernel's length: the cases of Spin, BlockingSync and, if it ran, the library."""
        self.costs.append(cases)
        return cases

    def headline(self, label: str, case: str, metric: str) -> None:
        """A value whose distribution is drawn when many runs are compared."""
        self.headlines[case, metric] = label

    def summarize(self, result: LabResult) -> Iterator[str]:
        return computed(self.summaries, result)


def computed(sentences: Sequence[Summary], result: LabResult) -> Iterator[str]:
    """Those for which the run has the data."""
    for sentence in sentences:
        with suppress(Missing, ZeroDivisionError):
            yield sentence(result)


@cache
def labs() -> dict[str, Lab]:
    names = [module.name for module in pkgutil.iter_modules([str(paths.PLOTS)])]
    found = [import_module(f"synclab.{name}").LAB for name in names if name[:4] == "lab_"]
    return {lab.name: lab for lab in sorted(found, key=lambda lab: lab.name)}


def lab_named(choice: str) -> str:
    """Takes 02_schedule_modes, 02, 2 or schedule_modes."""
    for name in labs():
        number, _, title = name.partition("_")
        if choice in (name, number, number.removeprefix("0"), title or name):
            return name
    raise BadInput(f"there is no lab {choice!r}. The labs are: {', '.join(labs())}")
