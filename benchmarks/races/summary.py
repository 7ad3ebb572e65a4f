"""Sums up a part's results in a few lines."""

from collections import Counter
from collections.abc import Iterator

from races.parts import PLAIN, Result


def summarize(part: str, results: list[Result]) -> list[str]:
    ran = [result for result in results if "not_run" not in result]
    lines = {"peers": peers, "cost": cost}.get(part, verdicts)(ran)
    skipped = Counter(result["not_run"] for result in results if "not_run" in result)
    return [*lines, *(f"{count} not run: {reason}" for reason, count in skipped.items())]


def verdicts(results: list[Result]) -> Iterator[str]:
    for form in "racy", "fixed", "clean":
        runs = [run for run in results if run["form"] == form and "out_of_scope" not in run]
        names = {run["name"] for run in runs}
        wrong = [run["name"] for run in runs if run["wrong"]]
        if runs:
            yield (
                f"{form}: {len(names - set(wrong))} of {len(names)} right in every run "
                f"({len(runs) - len(wrong)} of {len(runs)} runs)"
            )
    for run in results:
        if "out_of_scope" in run:
            yield f"apart, {run['out_of_scope']}: {run['name']}: {run['outcome']}"
    if partly_seen := {run["name"] for run in results if run["not_seen"]}:
        yield f"with something not seen: {', '.join(sorted(partly_seen))}"


def peers(results: list[Result]) -> Iterator[str]:
    for tool in sorted({result["form"] for result in results}):
        runs = [run for run in results if run["form"] == tool]
        reported = sum(run["reported"] for run in runs)
        failed = sum(bool(run["wrong"]) for run in runs)
        yield f"{tool}: reported in {reported} of {len(runs)}, and gave no answer in {failed}"


def cost(results: list[Result]) -> Iterator[str]:
    timed = [run for run in results if run["step_ms"]]
    plain_ms = {run["name"]: run["step_ms"] for run in timed if run["form"] == PLAIN}
    for run in timed:
        name, step_ms = run["name"], run["step_ms"]
        ratio = f" ({step_ms / plain_ms[name]:.1f}×)" if name in plain_ms else ""
        yield f"{name}, {run['form']}: {step_ms:.1f} ms{ratio}"
