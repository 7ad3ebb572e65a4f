import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from programs import FOLDER


@pytest.mark.usefixtures("built_once")
def test_a_program_runs_on_the_gpu_and_its_order_is_checked_in_a_confined_run(why_no_gpu, tmp_path):
    if why_no_gpu:
        pytest.skip(why_no_gpu)

    def attempt(name):
        command = [sys.executable, "-m", "synclab", "try", FOLDER / name]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    with ThreadPoolExecutor() as pool:
        names = ["racy-double-buffer.cu", "clean-vector-add.cu", "unsupported-inline-ptx.cu"]
        racy, clean, ptx = pool.map(attempt, names)
    assert racy.stderr.startswith("Runtime: gpu\n")
    assert racy.returncode == 1
    assert "Race between" in racy.stderr
    assert clean.returncode == 0, clean.stderr
    assert clean.stdout == "ok\n"
    assert ptx.stdout == "ok\n"
    if "Nor could synclab races check it" in ptx.stderr:
        assert ptx.returncode == 2
    else:
        assert ptx.returncode == 0
        assert ptx.stderr.endswith("Not checked: faults inside a kernel.\n")
