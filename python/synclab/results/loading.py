"""Reads a run. docs/format.md describes the files."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from synclab.console import printable
from synclab.errors import BadInput
from synclab.paths import RECORDED, run_named
from synclab.results.archives import folder_of, shown
from synclab.results.model import Case, LabResult, Run, Span

FORMAT = 1
LARGEST_FILE_MIB = 64
LAB_FILE = re.compile(r"(\d\d_\w+|pytorch|exec)\.json")
REPEATS = "repeats"
REMEASURED = "remeasured"
PLAN = ".plan"  # There for as long as a run is unfinished.
COUNTS = ("samples_rows", "samples_values", "timelines_rows")
NUMBER_COLUMNS = ("values", "begin_us", "end_us")
SAME_MACHINE = ("gpu_name", "driver", "cpu_name")
LARGEST_VALUE = 1e30

# Google Benchmark's own numbers in a row. Every other number is one of the lab's.
NOT_METRICS = {"family_index", "per_family_instance_index", "repetitions", "repetition_index"}
NOT_METRICS |= {"threads", "iterations", "real_time", "cpu_time"}

csv.field_size_limit(LARGEST_FILE_MIB << 20)


@contextmanager
def reading(path: Path) -> Iterator[str]:
    """Gives the file's text, and turns whatever goes wrong with it into a line that names it."""
    try:
        if path.stat().st_size > LARGEST_FILE_MIB << 20:
            raise BadInput(f"{path}: larger than the limit of {LARGEST_FILE_MIB} MiB")
        yield path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
    except json.JSONDecodeError as error:
        cause = "empty" if not error.doc.strip() else f"cut short or not JSON (line {error.lineno})"
        raise BadInput(f"{path}: {cause}") from error
    except KeyError as error:
        raise BadInput(f"{path}: not as a lab writes it: {error} is missing") from error
    except (
        csv.Error,
        AttributeError,
        TypeError,
        ValueError,
        OverflowError,
        RecursionError,
    ) as error:
        raise BadInput(f"{path}: not as a lab writes it: {error}") from error


def finite(value: str | float) -> float:
    if not abs(result := float(value)) < LARGEST_VALUE:
        raise ValueError(f"{value} is not a measurement")
    return result


def read_context(path: Path, document: Any) -> dict[str, str]:
    context = document.get("context") if isinstance(document, dict) else None
    if not isinstance(context, dict) or "synclab_format" not in context:
        raise BadInput(f"{path}: not a synclab result: it has no context.synclab_format")
    if float(context["synclab_format"]) > FORMAT:
        raise BadInput(
            f"{path}: has format {context['synclab_format']}, and this synclab reads up to "
            f"{FORMAT}. Update synclab."
        )
    return {
        printable(key): printable(str(value))
        for key, value in context.items()
        if not isinstance(value, list)
    }


def read_cases(lab: str, rows: list[dict[str, Any]]) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for row in sorted(rows, key=lambda row: row.get("family_index", 0)):
        if row["run_type"] != "iteration":
            continue
        name = printable(str(row["name"]))
        case = cases.get(name) or cases.setdefault(name, Case(lab, name))
        if row.get("error_occurred"):
            case.stopped = printable(str(row["error_message"]))
            continue
        if isinstance(row["real_time"], str):
            raise ValueError(f"the numbers of {name} are in quotes")
        for key, value in row.items():
            if key not in NOT_METRICS and type(value) in (int, float):
                case.metrics.setdefault(printable(key), []).append(finite(value))
    return cases


@contextmanager
def sidecar(path: Path, kind: str, context: dict[str, str]) -> Iterator[list[dict[str, str]]]:
    """The rows of NAME.kind.csv, or none if there is no such file."""
    path = path.with_suffix(f".{kind}.csv")
    if not path.exists():
        yield []
        return
    with reading(path) as text:
        remedy = "Delete it to read the run without it."
        lines = [line for line in text.splitlines() if line.strip(",; \t")]
        if not lines or "case" not in re.findall(r"\w+", lines[0]):
            cause = "its first line is not the lab's header" if lines else "empty"
            raise BadInput(f"{path}: {cause}. {remedy}")
        delimiter = csv.Sniffer().sniff(lines[0], ",;\t").delimiter  # A spreadsheet picks its own.
        rows = list(csv.DictReader(lines, delimiter=delimiter, skipinitialspace=True))
        # Between commas, such a number has become two columns.
        cells = (str(cell) for row in rows for key, cell in row.items() if key in NUMBER_COLUMNS)
        if any(None in row for row in rows) or any(re.search(r"\d,\d", cell) for cell in cells):
            raise BadInput(
                f"{path}: has decimal commas, or more columns than its header. Save it with "
                "decimal points (1.5), or delete it to read the run without it."
            )
        found = {f"{kind}_rows": len(rows)}
        if kind == "samples":
            found["samples_values"] = sum(len((row["values"] or "").split()) for row in rows)
        gap = sum(int(context.get(key, count)) - count for key, count in found.items())
        if gap > 0 or (rows and None in rows[-1].values()):
            raise BadInput(f"{path}: cut short at line {len(lines)}. {remedy}")
        if gap < 0:
            raise BadInput(f"{path}: holds more than its JSON says, so is not from it. {remedy}")
        yield rows


def read_sidecars(path: Path, context: dict[str, str], cases: dict[str, Case]) -> None:
    with sidecar(path, "samples", context) as rows:
        for row in rows:
            values = [finite(value) for value in row["values"].split()]
            if values and row["case"] in cases:
                cases[row["case"]].samples.setdefault(row["name"], []).append(values)
    with sidecar(path, "timelines", context) as rows:
        for row in rows:
            times = finite(row["begin_us"]), finite(row["end_us"])
            job = int(row["job"]) if row["job"] else None
            if row["case"] in cases:
                lane, kind, label = (printable(row[key]) for key in ("lane", "kind", "label"))
                span = Span(lane, kind, label, *times, job)
                cases[row["case"]].spans.append(span)


def load_lab(path: Path, sidecars: bool = True) -> LabResult:
    """The file says which lab it is from, so it may have any name."""
    with reading(path) as text:
        document = json.loads(text)
        context = read_context(path, document)
        name = context.get("lab", path.stem)
        cases = read_cases(name, document["benchmarks"])
    if not cases:
        raise BadInput(f"{path}: holds no repetition's result")
    if sidecars:
        read_sidecars(path, context, cases)
    about = {key: value for key, value in context.items() if key not in COUNTS}
    return LabResult(name, about, cases)


def is_unfinished(folder: Path) -> bool:
    return (folder / PLAN).exists() and (folder / PLAN).stat().st_size > 0


def is_meant_as_result(path: Path) -> bool:
    if LAB_FILE.fullmatch(path.name):
        return True
    with suppress(OSError), path.open("rb") as file:
        return b'"synclab_format"' in file.read(1 << 16)
    return False


def join(lab: LabResult, more: LabResult, names: str) -> None:
    """Adds another file of the same lab. Each keeps its own record of its conditions."""
    for key in SAME_MACHINE:
        if lab.context.get(key) != more.context.get(key):
            raise BadInput(f"{names} differ in {key}. Give each a folder, and compare them.")
    for name, case in more.cases.items():
        if name != "conditions" and lab.cases.setdefault(name, case) is not case:
            raise BadInput(f"{names} repeat the case {name}. Keep one of them.")
    lab.joined.append(more)


def load_folder(folder: Path, sidecars: bool) -> Run:
    """Several files of one lab, from different filters, are read as one."""
    run = Run(folder, {}, unfinished=is_unfinished(folder))
    origins: dict[str, list[str]] = {}
    refusals = []
    for path in shown(folder, "*.json"):
        try:
            lab = load_lab(path, sidecars)
        except BadInput as refusal:
            if is_meant_as_result(path):
                raise
            refusals.append(refusal)
            continue
        origins.setdefault(lab.name, []).append(path.name)
        if run.labs.setdefault(lab.name, lab) is not lab:
            join(run.labs[lab.name], lab, f"{folder}: {' and '.join(origins[lab.name])}")
    if not run.labs:
        advice = " It is unfinished: synclab run --resume finishes it." * run.unfinished
        nothing = f"{folder} holds no lab's results: it has no file like 01_memcpy.json.{advice}"
        raise refusals[0] if refusals else BadInput(nothing)

    run.labs = dict(sorted(run.labs.items()))
    run.left_out = [str(refusal).removeprefix(f"{folder}/") for refusal in refusals]
    for path in shown(folder, "*.failed.txt"):
        with reading(path) as text:
            run.failures[path.name.partition(".")[0]] = text.strip()
    return run


def load_run(path: Path, sidecars: bool = True, repeats: bool = False) -> Run:
    """`path` is a folder, a zip of one, or one lab's JSON."""
    path = run_named(path)
    if not path.exists():
        raise BadInput(f"{path} does not exist. Name a run: runs/latest, or recorded/h100.")
    if path.is_file() and path.suffix.lower() == ".json":
        lab = load_lab(path, sidecars)
        run = Run(path, {lab.name: lab})
    elif path.is_dir() or path.suffix.lower() == ".zip":
        with folder_of(path) as folder:
            run = load_folder(folder, sidecars)
            if shown(folder / REMEASURED, "*.json"):
                run.remeasured = load_folder(folder / REMEASURED, sidecars).labs
            further = shown(folder / REPEATS, "*") if repeats else []
            run.repeats = [load_folder(part, False) for part in further if shown(part, "*.json")]
    else:
        raise BadInput(f"{path}: not a run. Name a run's folder, a .zip of it, or a lab's .json.")
    run.path, run.recorded = path, RECORDED in path.resolve().parents
    return run
