"""A run's numbers as tables: one for each experiment, and one tidy CSV of everything."""

from dataclasses import dataclass
from pathlib import Path

from synclab.csv_files import write_csv
from synclab.results.estimates import number
from synclab.results.model import Case, LabResult, Run

TIDY_CSV = rb"^gpu_name,lab,experiment,parameters,metric,repetition,value\r?\n"


@dataclass(frozen=True)
class Table:
    name: str
    labels: int  # How many columns at the left hold parameters.
    head: list[str]
    rows: list[list[str]]


def cell(case: Case, metric: str) -> str:
    if metric not in case.metrics:
        return "–"
    estimate = case[metric]
    if len(set(estimate.values)) == 1:
        return number(estimate.value)
    low, high = estimate.interval
    return f"{number(estimate.value)} ±{number((high - low) / 2)}"


def tail_cell(case: Case) -> str:
    if "wake_us" not in case.samples or "wake_us" not in case.metrics:
        return "–"
    value, kind = case.tail("wake_us")
    return f"{number(value)} ({kind})"


def experiment_tables(lab: LabResult) -> list[Table]:
    tables = []
    for name in dict.fromkeys(case.experiment for case in lab.cases.values()):
        if cases := lab.find(name):
            keys = list(dict.fromkeys(key for case in cases for key in case.params))
            metrics = list(dict.fromkeys(metric for case in cases for metric in case.metrics))
            tails = any("wake_us" in case.samples for case in cases)
            rows = [
                [case.params.get(key, "") for key in keys]
                + [cell(case, metric) for metric in metrics]
                + [tail_cell(case)] * tails
                for case in cases
            ]
            tables.append(Table(name, len(keys), keys + metrics + ["wake_us tail"] * tails, rows))
    return tables


def write_tidy_csv(run: Run, path: Path) -> None:
    """One measured value a row."""
    head = ["gpu_name", "lab", "experiment", "parameters", "metric", "repetition", "value"]
    rows = (
        [
            lab.context.get("gpu_name", ""),
            lab.name,
            case.experiment,
            case.name.partition("/")[2],
            metric,
            repetition,
            value,
        ]
        for lab in run.labs.values()
        for case in lab.cases.values()
        if not case.stopped
        for metric, values in case.metrics.items()
        for repetition, value in enumerate(values)
    )
    write_csv(path, head, rows)
