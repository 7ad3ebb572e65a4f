"""Times `synclab try` against its targets, from source to verdict, without a GPU.

Run it with: cmake --build --preset figures --target benchmark_try
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from limits_table import show

from synclab.paths import ROOT

PROGRAMS = ROOT / "tests/try/programs"
TARGETS_S = {
    "racy-overwrite-pinned-source": 3.0,
    "clean-course-habits": 3.0,
    "clean-vector-add": 5.0,
    "clean-tiled-product": 10.0,
}
RUNS = 7


def seconds_for(name: str, cache: str) -> float:
    command = [sys.executable, "-m", "synclab", "try", "--runtime", "gpu-less"]
    begin = time.monotonic()
    done = subprocess.run(
        [*command, PROGRAMS / f"{name}.cu"],
        env=os.environ | {"XDG_CACHE_HOME": cache},
        capture_output=True,
        text=True,
        timeout=300,
    )
    if done.returncode != name.startswith("racy"):
        sys.exit(f"{name} got the wrong verdict:\n{done.stderr}")
    return time.monotonic() - begin


def main() -> int:
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        first = seconds_for(next(iter(TARGETS_S)), cache)
        print(f"The first run, which builds the runtime: {first:.1f} s")
        for name, target in TARGETS_S.items():
            times = [seconds_for(name, cache) for _ in range(RUNS)]
            label = f"{name}, s ({min(times):.1f} to {max(times):.1f})"
            rows.append((label, statistics.median(times), target))
    return show(rows)


if __name__ == "__main__":
    sys.exit(main())
