"""Writes a comparison: overlaid figures for a few runs, distributions for many."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from synclab.catalog.charts import Axis, Lines, Panel, Point, Series
from synclab.catalog.registry import labs
from synclab.claims.verdicts import all_claims
from synclab.console import printable
from synclab.csv_files import write_csv
from synclab.draw import sheets_of
from synclab.draw.panels import RUN_DASHES
from synclab.draw.sheets import Sheet, refuse_foreign_figures, save_all
from synclab.errors import BadInput
from synclab.files import refuse_foreign
from synclab.report.differences import Key, Pair, Side, Standing, differences, names_for, standings
from synclab.report.edits import keeping_edits
from synclab.report.pages import figure_files, write_page
from synclab.results.archives import is_only_output
from synclab.results.conditions import warnings
from synclab.results.loading import load_run
from synclab.templating import PAGE

MAX_OVERLAID = len(RUN_DASHES)
COMPARISON_CSV = rb"^(base,other,lab,.*?,ratio_high,changed|lab,case,.*?,first_run,percentile)\r?\n"


def headlines() -> dict[Key, str]:
    return {
        (lab.name, *key): label for lab in labs().values() for key, label in lab.headlines.items()
    }


def distribution(label: str, row: Standing, name: str) -> Panel:
    ordered = sorted(row.values)
    ranked = [
        Point(100 * index / (len(ordered) - 1), value, value, value)
        for index, value in enumerate(ordered)
    ]
    own = Point(row.percentile, row.values[0], row.values[0], row.values[0])
    series = [Series("all runs", "plain", ranked), Series(printable(name)[:28], "first", [own])]
    return Lines(label, Axis("Percentile", kind="percentile"), Axis(""), series)


def distribution_sheets(rows: list[Standing], sides: Sequence[Side]) -> list[Sheet]:
    by_key = {row.key: row for row in rows}
    name = sides[0].name
    panels = [
        distribution(text, by_key[key], name) for key, text in headlines().items() if key in by_key
    ]
    gpus = Counter(side.machine.get("gpu_name", "unknown GPU") for side in sides)
    caption = printable(", ".join(f"{count} × {gpu}" for gpu, count in gpus.most_common()))
    title = f"Where does the first run stand among all {len(sides)}?"
    note = "Each mark is one run. The waits are for kernels of 1 ms."
    return [Sheet("distribution", title, note, caption, {name: panels})] if panels else []


def write_pairs(pairs: list[Pair], path: Path) -> None:
    head = ["base", "other", "lab", "case", "metric", "base_value", "other_value", "ratio"]
    rows = (
        [
            pair.base.name,
            pair.other.name,
            *row.key,
            row.base,
            row.other,
            row.ratio,
            *(row.interval or (None, None)),
            {True: "yes", False: "no", None: ""}[row.changed],
        ]
        for pair in pairs
        for row in pair.rows
    )
    write_csv(path, [*head, "ratio_low", "ratio_high", "changed"], rows)


def write_standings(rows: list[Standing], path: Path) -> None:
    head = ["lab", "case", "metric", "runs", "p10", "median", "p90", "first_run", "percentile"]
    lines = ([*r.key, len(r.values), *r.deciles, r.values[0], r.percentile] for r in rows)
    write_csv(path, head, lines)


def distinct(folders: Sequence[Path]) -> tuple[list[tuple[Side, Path]], list[str], list[str]]:
    """Each run once, what was left out and why, and the runs' warnings."""
    kept: list[tuple[Side, Path]] = []
    left_out, cautions = [], []
    for folder in folders:
        if folder.is_dir() and is_only_output(folder):
            left_out.append(f"{folder} is left out: it holds only what synclab drew.")
            continue
        run = load_run(folder, sidecars=False, repeats=True)  # Reduced one at a time.
        side = Side.of("", run)
        if twins := [path for other, path in kept if side.results <= other.results]:
            left_out.append(f"{folder} is left out: it is the same run as {twins[0]}.")
            continue
        kept.append((side, folder))
        said = (warning for repeat in [run, *run.repeats] for warning in warnings(repeat))
        cautions.append(list(dict.fromkeys(said)))
    if not kept:
        raise BadInput(f"there is no run to compare. {left_out[0]}")
    names = names_for([folder for _, folder in kept])
    return (
        [(replace(side, name=name), path) for name, (side, path) in zip(names, kept, strict=True)],
        left_out,
        [f"{name}: {text}" for name, said in zip(names, cautions, strict=True) for text in said],
    )


def write_comparison(folders: Sequence[Path], out: Path) -> tuple[Path, list[str]]:
    """The page, and a few lines that sum it up."""
    refuse_foreign(out / "index.html", PAGE)
    refuse_foreign(out / "comparison.csv", COMPARISON_CSV)
    runs, left_out, cautions = distinct(folders)
    sides = [side for side, _ in runs]
    few = len(sides) <= MAX_OVERLAID
    overlaid = {side.name: load_run(folder) for side, folder in runs if few}

    pairs = [Pair.of(sides[0], other) for other in sides[1:]] if few else []
    rows = [] if few else standings(sides)
    if few:
        sheets = [sheet for lab in labs().values() for sheet in sheets_of(lab, overlaid)]
    else:
        sheets = distribution_sheets(rows, sides)
    machines = differences([side.machine for side in sides])
    verdicts = {  # A run that lacks a lab does not disagree about its claims.
        claim: row
        for claim, row in differences([side.verdicts for side in sides]).items()
        if len(set(row) - {"untested"}) > 1
    }
    refuse_foreign_figures(sheets, out / "figures")
    with keeping_edits(out, ["index.html", "comparison.csv", *figure_files(sheets)]):
        save_all(sheets, out / "figures")
        if few:
            write_pairs(pairs, out / "comparison.csv")
        else:
            write_standings(rows, out / "comparison.csv")
        page = write_page(
            "compare.html",
            out,
            few=few,
            sides=sides,
            warnings=left_out + cautions,
            machines=machines,
            verdicts=verdicts,
            claims={claim.id: claim for claim in all_claims()},
            counted=lambda values: Counter(values).most_common(),
            pairs=pairs,
            standings=rows,
            sheets=sheets,
        )
    lines = left_out + [pair.summary for pair in pairs]
    if len(sides) == 1:
        return page, [*lines, "Only one run is left, so nothing was compared."]
    if not few:
        lines.append(f"{sides[0].name} among {len(sides)} runs: {len(rows):,} rows.")
    lines.append(f"The machines differ in: {', '.join(machines) or 'nothing'}.")
    lines.append(f"Verdicts that differ: {', '.join(verdicts) or 'none'}.")
    return page, lines
