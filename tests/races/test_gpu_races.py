"""The patch and the collector, on a real GPU. benchmarks/races has many more programs."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from synclab import paths
from synclab.errors import NoGpu
from synclab.races.build import find_gpus

PROGRAMS = paths.ROOT / "benchmarks/races/programs"


def attempt(source, *flags, cwd):
    command = [sys.executable, "-m", "synclab", "try", source, *flags, "--out", cwd / str(flags)]
    return subprocess.run(command, cwd=PROGRAMS, capture_output=True, text=True, timeout=600)


@pytest.fixture(autouse=True)
def needs_gpu(toolchain):
    try:
        find_gpus()
    except NoGpu as error:
        pytest.skip(str(error))


def test_try_hands_thrust_over_to_races(tmp_path):
    with ThreadPoolExecutor() as pool:
        racy = pool.submit(attempt, "thrust-scan-upload.cu", cwd=tmp_path)
        fixed = attempt("thrust-scan-upload.cu", "-DFIXED", cwd=tmp_path)
    assert racy.result().returncode == 1
    assert "thrust-scan-upload.cu:23  thrust::inclusive_scan" in racy.result().stderr
    assert (fixed.returncode, fixed.stdout) == (0, "ok\n"), fixed.stderr


@pytest.mark.parametrize(("flags", "lines"), [([], [[13, 17]]), (["-DFIXED"], [])])
def test_a_single_shared_byte_is_a_race(toolchain, tmp_path, flags, lines):
    source = paths.ROOT / "tests/try/programs/racy-char-overlap.cu"
    build = [toolchain[1], "-g", "-arch=native", *flags, source, "-o", tmp_path / "program"]
    subprocess.run(build, check=True, timeout=300)
    command = ["races", "--out", tmp_path / "out", "--", tmp_path / "program"]
    done = subprocess.run([sys.executable, "-m", "synclab", *command], timeout=600)
    report = json.loads((tmp_path / "out/races.json").read_text())
    assert [[race["first"]["line"], race["second"]["line"]] for race in report["races"]] == lines
    assert (done.returncode, report["not_seen"]) == (len(lines), [])
