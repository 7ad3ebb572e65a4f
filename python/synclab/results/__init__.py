"""A run: its files, what they hold, and how far that can be trusted."""

from synclab.errors import Missing
from synclab.results.conditions import Reading, cores_to_use, warnings
from synclab.results.estimates import Estimate, Finding, all_of, number
from synclab.results.loading import load_lab, load_run
from synclab.results.model import SAMPLES_FOR_P99, Case, LabResult, Run, Span

__all__ = [
    "SAMPLES_FOR_P99",
    "Case",
    "Estimate",
    "Finding",
    "LabResult",
    "Missing",
    "Reading",
    "Run",
    "Span",
    "all_of",
    "cores_to_use",
    "load_lab",
    "load_run",
    "number",
    "warnings",
]
