"""Puts a report into words, for the terminal and the page."""

from collections.abc import Callable
from pathlib import Path

from synclab.console import counted
from synclab.races.model import Access, Race, Report
from synclab.templating import write_index

MAX_RACES, MAX_PLACES = 20, 3
OWN_PAGE = rb'content="synclab">.*<title>Races in '
VERBS = {"use": "reads or writes", "atomic": "changes, atomically,"}


def title_of(race: Race) -> str:
    first, second = race.first.stream, race.second.stream
    between = f"two branches in {first}" if first == second else f"{first} and {second}"
    return f"Race between {between}" + f" ({race.count:,} times)" * (race.count > 1)


def doing(access: Access) -> str:
    verb = f"{VERBS.get(access.use, access.use + 's')} it"
    if access.kind == "host":
        return f"the host {verb}"
    subject = {"kernel": "the kernel ", "allocation": "", "flag": ""}.get(access.kind, "the ")
    replay = f", in a graph launched at {access.replayed_at}" * bool(access.replayed_at)
    return f"{subject}{access.work} {verb}, in {access.stream}{replay}"


def context_of(access: Access) -> list[str]:
    lines = [f"beneath it: {access.beneath}"] * bool(access.beneath and access.file.endswith(".py"))
    return lines + [f"called from {caller}" for caller in access.callers]


def race_lines(number: int, race: Race) -> list[str]:
    lines = []
    for access in (race.first, race.second):
        lines.append(f"{access.site}  {access.source}".rstrip())
        lines += [f"   {line}" for line in (doing(access), *context_of(access))]
    lines += [race.buffer, race.fix, f'Why: synclab lesson {race.lesson}, under "{race.heading}"']
    return [f"{number}. {title_of(race)}", *(f"   {line}" for line in lines), ""]


def last_line(report: Report) -> str:
    work = f"{counted(report.kernels, 'kernel')} and {counted(report.copies, 'copy')}"
    accepted = f", besides {len(report.accepted)} accepted" * bool(report.accepted)
    unseen = sum(gap.count for gap in report.not_seen)
    gaps = f"{counted(unseen, 'thing')} could not be seen"
    if report.races:
        return (
            f"Failed: {counted(len(report.races), 'race')} in {work}{accepted}."
            + f" Also, {gaps}." * bool(unseen)
        )
    if not report.processes:
        return (
            "Not checked: no process started CUDA with the checker in it. A command that clears "
            "the environment, such as sudo or docker run, loses it."
        )
    if not report.is_checked:
        return "Not checked: the Sanitizer library did not start."
    if unseen:
        return f"No race was found in {work}{accepted}, but {gaps}."
    if report.status != 0:
        ending = "has not ended" if report.status is None else f"ended with status {report.status}"
        return f"No race was found in {work}{accepted}, but the command {ending}."
    if accepted:
        return f"No race was found in {work}{accepted}."
    return f"Clean: no race on device or pinned memory, in {work}."


def account(report: Report) -> list[str]:
    lines = []
    for number, race in enumerate(report.races[:MAX_RACES], 1):
        lines += race_lines(number, race)
    if (more := len(report.races) - MAX_RACES) > 0:
        lines += [f"And {more} more, in the page.", ""]
    if report.not_seen:
        lines.append("Not seen:")
        for gap in report.not_seen:
            lines.append(f"   {gap.what} ({counted(gap.count, 'time')})")
            lines += [f"      {place}" for place in gap.places[:MAX_PLACES]]
            lines += ["      And more, in the page."] * (len(gap.places) > MAX_PLACES)
        lines.append("")
    return lines


def write_page(report: Report, out: Path) -> Path:
    filters: dict[str, Callable[..., object]] = {
        "title_of": title_of,
        "doing": doing,
        "context_of": context_of,
    }
    return write_index(
        "races.html", out, filters, {"report": report, "verdict": last_line(report), "warnings": []}
    )
