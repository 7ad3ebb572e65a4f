"""Two profiles, as before and after a change."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from synclab import paths
from synclab.console import say, say_where
from synclab.errors import BadInput
from synclab.profile.analysis.model import PARTS, Profile, ProfileFinding, ProfileSite
from synclab.profile.folder import PROFILE, is_profile, load_profile, refuse_foreign_files
from synclab.profile.showing.page import FILTERS, as_bad_input
from synclab.profile.words import seconds
from synclab.templating import write_index

MAX_SITES = 30
Located = TypeVar("Located", ProfileSite, ProfileFinding)


def paired(
    before: list[Located], after: list[Located], what: Callable[[Located], str]
) -> Iterator[tuple[Located | None, Located | None]]:
    """An edit moves lines, so a line is known by its text before it is known by its number."""

    def by_text(row: Located) -> object:
        return row.source and (what(row), row.site.rpartition(":")[0], row.source)

    def by_place(row: Located) -> object:  # A thread has a new number in each run.
        return what(row), row.site.partition(" (")[0]

    left, partners = list(after), dict[int, Located]()
    for key in (by_text, by_place):
        for index, row in enumerate(before):
            same = [other for other in left if key(row) and key(other) == key(row)]
            if same and index not in partners:
                partners[index] = same[0]
                left.remove(same[0])
    yield from ((row, partners.get(index)) for index, row in enumerate(before))
    yield from ((None, row) for row in left)


def largest_sites(
    before: Profile, after: Profile
) -> list[tuple[ProfileSite | None, ProfileSite | None]]:
    """All are paired first, since a site that is large on one side may be small on the other."""
    pairs = paired(before.sites, after.sites, lambda site: site.does)
    return sorted(pairs, key=lambda pair: -max(row.wall_s for row in pair if row))[:MAX_SITES]


def totals(before: Profile, after: Profile) -> list[tuple[str, str, str, str]]:
    def row(name: str, old: float, new: float, least_s: float = 0.01) -> tuple[str, str, str, str]:
        change = f"{100 * (new / old - 1):+.0f}%" if old >= least_s else ""
        return name, seconds(old), seconds(new), change

    rows = [row("Time", before.wall_s, after.wall_s)]
    if before.uses_cuda and after.uses_cuda:
        spans_s = before.since_first_launch_s, after.since_first_launch_s
        rows.append(row("  Since the first launch", *spans_s))
    if before.step and after.step and before.step.count and after.step.count:
        rows.append(row("  A step", before.step.time_s, after.step.time_s, least_s=1e-9))
    rows.append(row("CPU", before.cpu_s, after.cpu_s))
    for part, name in PARTS.items():
        old, new = before.cpu_parts_s.get(part, 0), after.cpu_parts_s.get(part, 0)
        if max(old, new) > 0.005 * max(before.cpu_s, after.cpu_s):
            rows.append(row(f"  {name}", old, new))
    return rows


def changes(before: Profile, after: Profile) -> Iterator[tuple[str, ProfileFinding]]:
    for old, new in paired(before.findings, after.findings, lambda finding: finding.kind):
        if new:
            yield "Still there" if old else "New", new
        elif old:
            yield "Gone", old


def lines(before: Profile, after: Profile) -> Iterator[str]:
    for name, old, new, change in [("", "Before", "After", ""), *totals(before, after)]:
        yield f"{name:42}{old:>10}{new:>10}{change:>8}".rstrip()
    yield ""
    yield from (
        f"{change}: {found.site}: {found.title}" for change, found in changes(before, after)
    )
    yield "Each side is one run, so a small change may be noise."


def compare_profiles(folders: Sequence[Path], out: Path | None) -> None:
    if others := [path for path in folders if not is_profile(path)]:
        raise BadInput(f"{others[0]} is not a profile. Name two profiles, or only runs.")
    if len(folders) != 2:
        raise BadInput(
            "name two profiles: the one from before a change, and the one from after it."
        )
    before, after = map(load_profile, folders)
    out = out or paths.PROFILES / "comparison"
    refuse_foreign_files(out, "index.html")
    if (out / PROFILE).exists():
        raise BadInput(f"{out} holds a profile, whose page a comparison would overwrite.")
    with as_bad_input(*folders):
        rows, findings = totals(before, after), list(changes(before, after))
        values = {
            "before": before,
            "after": after,
            "totals": rows,
            "findings": findings,
            "sites": largest_sites(before, after),
            "warnings": list(dict.fromkeys(before.notes + after.notes)),
        }
        text = "\n".join(lines(before, after))
        page = write_index("before_after.html", out, FILTERS, values)
    say(text)
    say_where(page, "Comparison")
