"""Times `synclab try` against its targets, from source to verdict, without a GPU.

Run it with: cmake --build --preset figures --target benchmark_try
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from limits_table import show

from synclab.paths import ROOT

PROGRAMS = ROOT / "tests/try/programs"
TARGETS_S = {
    PROGRAMS / "racy-overwrite-pinned-source.cu": 4.0,
    PROGRAMS / "clean-course-habits.cu": 4.0,
    PROGRAMS / "clean-vector-add.cu": 5.0,
    PROGRAMS / "clean-tiled-product.cu": 10.0,
    ROOT / "benchmarks/try/clean-large-product.cu": 25.0,
}
RUNS = 7


def seconds_for(file: Path, cache: str) -> float:
    command = [sys.executable, "-m", "synclab", "try", "--runtime", "gpu-less"]
    begin = time.monotonic()
    done = subprocess.run(
        [*command, "--time-limit", "120", file],
        env=os.environ | {"XDG_CACHE_HOME": cache},
        capture_output=True,
        text=True,
        timeout=300,
    )
    if done.returncode != file.name.startswith("racy"):
        sys.exit(f"{file.name} got the wrong verdict:\n{done.stderr}")
    return time.monotonic() - begin


def main() -> int:
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        first = seconds_for(next(iter(TARGETS_S)), cache)
        print(f"The first run, which builds the runtime: {first:.1f} s")
        for file, target in TARGETS_S.items():
            times = [seconds_for(file, cache) for _ in range(RUNS)]
            label = f"{file.stem}, s ({min(times):.1f} to {max(times):.1f})"
            rows.append((label, statistics.median(times), target))
    return show(rows)


if __name__ == "__main__":
    sys.exit(main())
