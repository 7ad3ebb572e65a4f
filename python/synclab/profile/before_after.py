"""Two profiles, as before and after a change."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from synclab import paths
from synclab.console import say, say_where
from synclab.errors import BadInput
from synclab.profile.accounts import PARTS
from synclab.profile.ledger import Row
from synclab.profile.show import FILTERS, blaming
from synclab.profile.store import PROFILE, is_profile, load_profile, refuse_foreign_files
from synclab.profile.words import seconds
from synclab.templating import write_index

MAX_SITES = 30
Pair = tuple[Row | None, Row | None]


def paired(before: list[Row], after: list[Row], what: str) -> Iterator[Pair]:
    """An edit moves lines, so a line is known by its text before it is known by its number."""

    def by_text(row: Row) -> object:
        return row["source"] and (row[what], row["site"].rpartition(":")[0], row["source"])

    def by_place(row: Row) -> object:  # A thread has a new number in each run.
        return row[what], row["site"].partition(" (")[0]

    left, partners = list(after), dict[int, Row]()
    for key in (by_text, by_place):
        for index, row in enumerate(before):
            same = [other for other in left if key(row) and key(other) == key(row)]
            if same and index not in partners:
                partners[index] = same[0]
                left.remove(same[0])
    yield from ((row, partners.get(index)) for index, row in enumerate(before))
    yield from ((None, row) for row in left)


def largest_sites(before: Row, after: Row) -> list[Pair]:
    """All are paired first, since a site that is large on one side may be small on the other."""
    pairs = paired(before["sites"], after["sites"], "does")
    return sorted(pairs, key=lambda pair: -max(row["wall_s"] for row in pair if row))[:MAX_SITES]


def totals(before: Row, after: Row) -> list[tuple[str, str, str, str]]:
    def row(name: str, old: float, new: float) -> tuple[str, str, str, str]:
        change = f"{100 * (new / old - 1):+.0f}%" if old >= 0.01 else ""
        return name, seconds(old), seconds(new), change

    names = {"wall_s": "Time", "since_first_launch_s": "  Since the first launch", "cpu_s": "CPU"}
    if not (before["uses_cuda"] and after["uses_cuda"]):
        del names["since_first_launch_s"]
    least_s = 0.005 * max(before["cpu_s"], after["cpu_s"])
    olds, news = before["cpu_parts_s"], after["cpu_parts_s"]
    parts = [(name, olds[key], news[key]) for key, name in PARTS.items()]
    return [row(name, before[key], after[key]) for key, name in names.items()] + [
        row(f"  {name}", old, new) for name, old, new in parts if max(old, new) > least_s
    ]


def fates(before: Row, after: Row) -> Iterator[tuple[str, Row]]:
    for old, new in paired(before["findings"], after["findings"], "kind"):
        yield "Gone" if not new else "Still there" if old else "New", new or old or {}


def lines(before: Row, after: Row) -> Iterator[str]:
    for name, old, new, change in [("", "Before", "After", ""), *totals(before, after)]:
        yield f"{name:42}{old:>10}{new:>10}{change:>8}".rstrip()
    yield ""
    yield from (
        f"{fate}: {found['site']}: {found['title']}" for fate, found in fates(before, after)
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
    refuse_foreign_files(out, ("index.html",))
    if (out / PROFILE).exists():
        raise BadInput(f"{out} holds a profile, whose page a comparison would overwrite.")
    with blaming(*folders):
        rows, findings = totals(before, after), list(fates(before, after))
        values = {
            "before": before,
            "after": after,
            "totals": rows,
            "findings": findings,
            "sites": largest_sites(before, after),
            "warnings": list(dict.fromkeys(before["notes"] + after["notes"])),
        }
        text = "\n".join(lines(before, after))
        page = write_index("before_after.html", out, FILTERS, values)
    say(text)
    say_where(page, "Comparison")
