"""Regenerates the docs' figures, tables and quoted code from recorded/ and the source.

Run it with: cmake --build --preset figures --target docs
docs/developing.md describes the markers.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

import profile_tables
from PIL import Image

from synclab.catalog import Target, duration
from synclab.catalog.registry import lab_named, labs
from synclab.claims.verdicts import judge_all
from synclab.draw import sheets_of
from synclab.draw.sheets import Sheet, save_all
from synclab.errors import Missing, SynclabError
from synclab.paths import RECORDED, ROOT
from synclab.report.aims import targets, targets_of
from synclab.results.estimates import number
from synclab.results.loading import load_run
from synclab.results.model import Run

MARKER = re.compile(r"<!--=(?!-->)(.+?)-->.*?<!--=-->", re.DOTALL)
FIGURE = re.compile(r"!\[[^\]]*\]\([^)]*figures/(\w+)\.png\)")
FIGURES = ROOT / "docs/figures"
MAIN_RUN = "h100"


@cache
def recorded(name: str = MAIN_RUN) -> Run:
    return load_run(RECORDED / name)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def code(words: str) -> str:
    path, first, *last = (part.strip() for part in words.split(" | "))
    lines = (ROOT / path).read_text(encoding="utf-8").splitlines()
    starts = [index for index, line in enumerate(lines) if first in line]
    if len(starts) != 1:
        raise ValueError(f"{len(starts)} lines of {path} contain {first!r}")
    begin = end = starts[0]

    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    if last:
        end += 1
        while not lines[end].lstrip().startswith(last[0]) or depth(lines[end]) > depth(
            lines[begin]
        ):
            end += 1
    language = {".py": "python", ".txt": "cmake"}.get(Path(path).suffix, "cpp")
    return "\n".join([f"```{language}", textwrap.dedent("\n".join(lines[begin : end + 1])), "```"])


def summary(words: str) -> str:
    lab, *run = words.split()
    name = lab_named(lab)
    return "\n".join(f"- {line}" for line in labs()[name].summarize(recorded(*run).lab(name)))


def claims(letter: str) -> str:
    def row(index: int) -> list[str]:
        found, other = verdicts[index], others[index]
        lab = found.claim.lab
        place = "../pytorch.md" if lab == "pytorch" else f"../../labs/{lab}/README.md"
        differs = "" if other.verdict == found.verdict else f" ({other.verdict} on the H200)"
        return [
            found.claim.id,
            found.claim.text,
            f"**{found.verdict}**{differs}",
            f"{found.why} {found.note}".strip(),
            f"[{lab.partition('_')[0]}]({place})" if lab else "none",
        ]

    verdicts, others = judge_all(recorded()), judge_all(recorded("h200"))
    wanted = (i for i, found in enumerate(verdicts) if found.claim.id.startswith(letter))
    return table(["Id", "Claim", "Verdict", "Why", "Lab"], map(row, wanted))


def aims(names: str) -> str:
    def cell(target: Target | None) -> str:
        if not target:
            return "not measured"
        text = f"{number(target.measured)} ({number(target.limit)}) {target.unit}"
        return text if target.met else f"**{text}, missed**"

    library = labs()["09_adaptive_wait"]
    runs = [
        {(t.case, t.aim): t for t in targets_of(library, recorded(name))} for name in names.split()
    ]
    rows = ([*key, *(cell(run.get(key)) for run in runs)] for key in runs[0])
    return table(["Case", "Aim", *(f"recorded/{name}" for name in names.split())], rows)


def exec_table(name: str) -> str:
    module, run = import_module("synclab.lab_exec"), recorded(name)
    lab = run.lab("exec")
    missed = {(t.case, t.aim.split()[0]) for t in targets(run) if not t.met}

    def row(program: str) -> Iterator[str]:
        title = module.PROGRAMS[program][0]
        yield title
        yield duration(module.value(lab, program, "plain", "step_us").value)
        for way in module.WAYS:
            cells = {"CPU": number(module.value(lab, program, way, "cpu_pct").value)}
            if way != "plain":
                ratio = module.over_plain(lab, program, way)
                low, high = ratio.interval
                cells = {"time": f"{ratio.value:.3f} ± {(high - low) / 2:.3f}"} | cells
            for kind, text in cells.items():
                yield f"**{text}**" if way == "exec" and (title, kind) in missed else text

    head = ["Program", "Plain step", "CPU", "BlockingSync's time", "CPU", "exec's time", "CPU"]
    rows = ([*row(program)] for program in lab.values("steps", "program"))
    return f"{table(head, rows)}\n\n{module.outputs(lab)}"


def exec_headline(programs: str) -> str:
    module, lab = import_module("synclab.lab_exec"), recorded().lab("exec")

    def cell(program: str, way: str) -> str:
        step, cpu = (module.value(lab, program, way, m).value for m in ("step_us", "cpu_pct"))
        return f"{duration(step)}, {number(cpu)}%"

    rows = (
        [module.PROGRAMS[p][0], *(cell(p, way) for way in module.WAYS)] for p in programs.split()
    )
    return table(
        ["A step, and CPU in % of a core", "Plain", "BlockingSync", "`synclab exec`"], rows
    )


def machines(names: str) -> str:
    keys = ("gpu_name", "driver", "runtime_cuda", "cpu_name", "usable_cores", "os_kernel", "date")
    runs = names.split()
    rows = ([key, *(recorded(run).machine[key] for run in runs)] for key in (*keys, "commit"))
    return table(["", *(f"recorded/{run}" for run in runs)], rows)


def profile_table(which: str) -> str:
    titles = {name: row[0] for name, row in import_module("synclab.lab_exec").PROGRAMS.items()}
    head, *rows = profile_tables.findings() if which == "findings" else profile_tables.costs(titles)
    return table(head, rows)


BLOCKS: dict[str, Callable[[str], str]] = {
    "code": code,
    "summary": summary,
    "claims": claims,
    "aims": aims,
    "exec": exec_table,
    "exec_headline": exec_headline,
    "machines": machines,
    "accuracy": profile_table,
    "profile": profile_tables.example,
}


def filled(match: re.Match[str]) -> str:
    kind, _, rest = match[1].partition(" ")
    try:
        content = BLOCKS[kind](rest)
    except (SynclabError, Missing, LookupError, OSError, TypeError, ValueError) as error:
        raise SynclabError(f"cannot fill <!--={match[1]}-->: {error!r}") from error
    return f"<!--={match[1]}-->\n\n{content}\n\n<!--=-->"


def pages() -> list[Path]:
    return [
        ROOT / "README.md",
        *sorted(ROOT.glob("docs/**/*.md")),
        *sorted(ROOT.glob("labs/*/*.md")),
    ]


def wanted_figures() -> list[Sheet]:
    names = {name for page in pages() for name in FIGURE.findall(page.read_text(encoding="utf-8"))}
    every = (sheet for lab in labs().values() for sheet in sheets_of(lab, {MAIN_RUN: recorded()}))
    return [sheet for sheet in every if sheet.name in names]


def is_current(sheet: Sheet) -> bool:
    """Pixels differ between versions of matplotlib, so the figure's own description is compared."""
    if not (path := FIGURES / f"{sheet.name}.png").exists():
        return False
    with Image.open(path) as image:
        return bool(image.info.get("Description") == sheet.description)


def draw(sheets: list[Sheet]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        save_all(sheets, Path(folder))
        shutil.rmtree(FIGURES, ignore_errors=True)
        shutil.copytree(folder, FIGURES, ignore=shutil.ignore_patterns("*.svg"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="all of them by default")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if any is stale")
    parser.add_argument("--no-figures", action="store_true")
    options = parser.parse_args()

    problems = []
    for page in options.pages or pages():
        before = page.read_text(encoding="utf-8")
        try:
            after = MARKER.sub(filled, before)
        except SynclabError as error:
            problems.append(f"{os.path.relpath(page)}: {error}")
            continue
        if after != before and options.check:
            problems.append(f"{os.path.relpath(page)} is stale")
        elif after != before:
            page.write_text(after, encoding="utf-8")

    if options.check and not options.no_figures:
        problems += [
            f"{sheet.name}.png is stale" for sheet in wanted_figures() if not is_current(sheet)
        ]
    elif not options.no_figures:
        draw(wanted_figures())
    print(*problems, sep="\n", end="\n" * bool(problems), file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
