"""Reads a run folder. docs/format.md describes the files."""

import csv
import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import BadInput
from .paths import RECORDED
from .results import Case, LabResult, Run, Span

FORMAT = 1
LARGEST_FILE_MIB = 64
LAB_FILE = re.compile(r"(\d\d_\w+|pytorch)\.json")
REPEATS = "repeats"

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
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise BadInput(f"{path}: not as a lab writes it: {error}") from error


def finite(value: str | float) -> float:
    if not math.isfinite(result := float(value)):
        raise ValueError(f"{value} is not a measurement")
    return result


def read_context(path: Path, document: Any) -> dict[str, str]:
    context = document.get("context") if isinstance(document, dict) else None
    if not isinstance(context, dict) or "synclab_format" not in context:
        raise BadInput(f"{path}: not a synclab result: it has no context.synclab_format")
    if int(context["synclab_format"]) > FORMAT:
        raise BadInput(
            f"{path}: has format {context['synclab_format']}, and this synclab reads up to "
            f"{FORMAT}. Update synclab."
        )
    return {key: str(value) for key, value in context.items() if not isinstance(value, list)}


def read_cases(lab: str, rows: list[dict[str, Any]]) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for row in sorted(rows, key=lambda row: row.get("family_index", 0)):
        if row["run_type"] != "iteration":
            continue
        name = str(row["name"])
        case = cases.get(name) or cases.setdefault(name, Case(lab, name))
        if row.get("error_occurred"):
            case.stopped = str(row["error_message"])
            continue
        if isinstance(row["real_time"], str):
            raise ValueError(f"the numbers of {name} are in quotes")
        for key, value in row.items():
            if key not in NOT_METRICS and type(value) in (int, float):
                case.metrics.setdefault(key, []).append(finite(value))
    return cases


def read_sidecars(path: Path, cases: dict[str, Case]) -> None:
    if (samples := path.with_suffix(".samples.csv")).exists():
        with reading(samples) as text:
            for row in csv.DictReader(text.splitlines()):
                values = [finite(value) for value in row["values"].split()]
                if values and row["case"] in cases:
                    cases[row["case"]].samples.setdefault(row["name"], []).append(values)
    if (timelines := path.with_suffix(".timelines.csv")).exists():
        with reading(timelines) as text:
            for row in csv.DictReader(text.splitlines()):
                times = finite(row["begin_us"]), finite(row["end_us"])
                job = int(row["job"]) if row["job"] else None
                if row["case"] in cases:
                    span = Span(row["lane"], row["kind"], row["label"], *times, job)
                    cases[row["case"]].spans.append(span)


def load_lab(path: Path, sidecars: bool = True) -> LabResult:
    with reading(path) as text:
        document = json.loads(text)
        context = read_context(path, document)
        cases = read_cases(path.stem, document["benchmarks"])
    if sidecars:
        read_sidecars(path, cases)
    return LabResult(path.stem, context, cases)


def load_run(folder: Path, sidecars: bool = True) -> Run:
    if not folder.is_dir():
        cause = "is not a folder" if folder.exists() else "does not exist"
        raise BadInput(f"{folder} {cause}. Name a run's folder: runs/latest, or recorded/h100.")
    files = sorted(path for path in folder.iterdir() if LAB_FILE.fullmatch(path.name))
    if not files:
        raise BadInput(f"{folder} holds no lab's results: it has no file like 01_memcpy.json")
    failures = {}
    for path in sorted(folder.glob("*.failed.txt")):
        with reading(path) as text:
            failures[path.name.partition(".")[0]] = text.strip()
    labs = {path.stem: load_lab(path, sidecars) for path in files}
    return Run(folder, labs, failures, recorded=RECORDED in folder.resolve().parents)


def repeat_folders(folder: Path) -> list[Path]:
    """The further repeats that `synclab run --repeat` made, if they hold any result."""
    folders = sorted((folder / REPEATS).glob("*/"))
    return [path for path in folders if path.is_dir() and any(path.glob("*.json"))]
