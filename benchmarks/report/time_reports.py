"""Times `synclab report` and `synclab compare` on two cores, against their targets.

Run it with: cmake --build --preset figures --target benchmark_reports
The compared runs are copies of the recorded ones. Only the commands' time and memory are measured.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from limits_table import show

from synclab.lessons.readings import Readings
from synclab.lessons.site import site_files
from synclab.paths import RECORDED
from synclab.report import section_of
from synclab.results.loading import load_run

DEADLINE_S = 1200


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak memory of the largest process in MiB."""
    command = ["timeout", str(DEADLINE_S), sys.executable, "-m", "synclab", *map(str, arguments)]
    begin = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"synclab {arguments[0]} failed")
    return time.monotonic() - begin, usage.ru_maxrss / 1024


def lessons_seconds() -> float:
    """With a run other than the H100's, whose pages show both."""
    run = load_run(RECORDED / "h200")
    sheets = {sheet.name: sheet for name in run.labs for sheet in section_of(run, name).sheets}
    begin = time.monotonic()
    site_files(Readings(run, sheets))
    return time.monotonic() - begin


def main() -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds, _ = measure("report", RECORDED / "h100", "--out", folder / "report")
        page_mb = (folder / "report/index.html").stat().st_size / 1e6
        rows = [("report, s", seconds, 30.0), ("report's page, MB", page_mb, 5.0)]
        rows.append(("a report's lessons, s", lessons_seconds(), 10.0))

        runs = [folder / f"run{index}" for index in range(300)]
        for index, run in enumerate(runs):
            source = RECORDED / ("h100", "h200")[index % 2]
            shutil.copytree(source, run, ignore=shutil.ignore_patterns("figures", "*.html"))
            first = run / "01_memcpy.json"  # Exact copies would count as one run.
            first.write_text(first.read_text().replace('"lab":', f'"copy": "{index}", "lab":'))
        seconds, mib = measure("compare", *runs[:30], "--out", folder / "30")
        rows += [("compare 30, s", seconds, 60), ("compare 30, MiB", mib, 1024)]
        many_seconds, many_mib = measure("compare", *runs, "--out", folder / "300")
        rows += [
            ("compare 300, s", many_seconds, 10 * seconds),
            ("compare 300, MiB", many_mib, 10 * mib),
        ]

    return show(rows)


if __name__ == "__main__":
    sys.exit(main())
