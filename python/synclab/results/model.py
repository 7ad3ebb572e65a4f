"""A run as figures and claims see it: labs, their cases, and what each case measured."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from synclab.errors import CaseFailed, Missing
from synclab.results.estimates import Estimate, Finding, unit_of

SAMPLES_FOR_P99 = 300


@dataclass(frozen=True)
class Span:
    lane: str
    kind: str
    label: str
    begin_us: float
    end_us: float
    job: int | None


@dataclass
class Case:
    lab: str
    name: str  # experiment/key:value/key:value
    metrics: dict[str, list[float]] = field(default_factory=dict)  # A value for each repetition.
    samples: dict[str, list[list[float]]] = field(default_factory=dict)  # A list for each.
    spans: list[Span] = field(default_factory=list)
    stopped: str = ""  # Why it was skipped, or how it failed.

    def __post_init__(self) -> None:
        self.experiment, *parts = self.name.split("/")
        self.params = {key: value for key, _, value in (part.partition(":") for part in parts)}

    def __getitem__(self, metric: str) -> Estimate:
        if self.stopped:
            kind = Missing if self.stopped.startswith("skipped") else CaseFailed
            raise kind(f"{self.name}: {self.stopped}")
        if metric not in self.metrics:
            raise Missing(f"{self.name} has no {metric}")
        source = f"{self.lab}/{self.experiment}"
        return Estimate(metric, tuple(self.metrics[metric]), unit_of(metric), source)

    def count(self, metric: str, label: str) -> Estimate:
        return replace(self[metric], label=label, exact=True)

    def fact(self, metric: str, label: str) -> Finding:
        """A yes or no. It is undecided if the repetitions disagree."""
        return replace(self.count(metric, label), unit="?").above(0.5)

    def blocked(self, label: str) -> Finding:
        """What the gate proved, provided that it let its control through."""
        control = ~self.fact("control_blocked", "cudaStreamQuery read as blocking")
        return self.fact("blocked", label).given(control)

    def pooled(self, metric: str) -> list[float]:
        """Every raw sample or, in a run without them, each repetition's median."""
        values = self[metric].values
        return [value for part in self.samples.get(metric, [values]) for value in part]

    def quantile(self, metric: str, fraction: float) -> float:
        return float(np.quantile(self.pooled(metric), fraction))

    def tail(self, metric: str) -> tuple[float, str]:
        """The p99 if there are enough samples for one, or else the maximum, and which it is."""
        if metric not in self.samples:
            raise Missing(f"{self.name} has no raw samples of {metric}")
        count = len(self.pooled(metric))
        if count >= SAMPLES_FOR_P99:
            return self.quantile(metric, 0.99), "p99"
        return self.quantile(metric, 1), f"max of {count}"


@dataclass
class LabResult:
    name: str
    context: dict[str, str]
    cases: dict[str, Case]
    joined: list[LabResult] = field(default_factory=list)  # Further files that gave it cases.

    def _matching(self, experiment: str, params: dict[str, object]) -> list[Case]:
        return [
            case
            for case in self.cases.values()
            if case.experiment == experiment
            and all(case.params.get(key) == str(value) for key, value in params.items())
        ]

    def find(self, experiment: str, /, **params: object) -> list[Case]:
        """The cases that were measured, in the order in which the lab defines them."""
        return [case for case in self._matching(experiment, params) if not case.stopped]

    def case(self, experiment: str, /, **params: object) -> Case:
        if found := self._matching(experiment, params):
            return found[0]
        name = "/".join([experiment, *(f"{key}:{value}" for key, value in params.items())])
        raise Missing(f"this run of {self.name} does not hold {name}")

    def values(self, experiment: str, key: str, /, **params: object) -> list[str]:
        """Each value that the parameter takes, once."""
        cases = self.find(experiment, **params)
        return list(dict.fromkeys(case.params[key] for case in cases if key in case.params))


@dataclass
class Run:
    path: Path
    labs: dict[str, LabResult]
    failures: dict[str, str] = field(default_factory=dict)  # What went wrong, by lab.
    recorded: bool = False  # One of those that ship with the project.
    unfinished: bool = False
    left_out: list[str] = field(default_factory=list)  # Why each other JSON file was not read.
    repeats: list[Run] = field(default_factory=list)  # The further ones, if they were asked for.
    # By lab, a second and longer measurement of the cases of claims that the first left undecided.
    remeasured: dict[str, LabResult] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @property
    def machine(self) -> dict[str, str]:
        """The first lab's description, filled in from the others'."""
        merged: dict[str, str] = {}
        for lab in self.labs.values():
            merged = lab.context | merged
        return merged

    @property
    def caption(self) -> str:
        return self.caption_of("")

    def caption_of(self, lab: str) -> str:
        """A lab may have been run again on a later day, or with a later driver."""
        machine = self.machine | (self.labs[lab].context if lab in self.labs else {})
        parts = [
            machine.get("gpu_name", "unknown GPU"),
            f"driver {machine.get('driver', 'unknown')}",
            machine.get("date", "undated")[:10],
        ]
        return ("Recorded run: " if self.recorded else "") + ", ".join(parts)

    def lab(self, name: str) -> LabResult:
        if name not in self.labs:
            raise Missing(f"{name} {'failed' if name in self.failures else 'is not in this run'}")
        return self.labs[name]
