import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from programs import FOLDER

APPENDS = """int main() {
  int number = 0;
  if (scanf("%d", &number) != 1) return 4;
  FILE* file = fopen("log.txt", "a");
  fprintf(file, "%d", number);
}"""


@pytest.mark.usefixtures("built_once")
def test_a_program_runs_on_the_gpu_and_its_order_is_checked_in_a_second_run(why_no_gpu, tmp_path):
    if why_no_gpu:
        pytest.skip(why_no_gpu)
    (tmp_path / "appends.cu").write_text(APPENDS)
    (tmp_path / "log.txt").write_text("1")

    def attempt(file):
        command = [sys.executable, "-m", "synclab", "try", file]
        return subprocess.run(
            command, cwd=tmp_path, input="2", capture_output=True, text=True, timeout=300
        )

    files = ["appends.cu", FOLDER / "racy-double-buffer.cu", FOLDER / "unsupported-inline-ptx.cu"]
    with ThreadPoolExecutor() as pool:
        appends, racy, ptx = pool.map(attempt, files)
    assert (appends.returncode, (tmp_path / "log.txt").read_text()) == (0, "12"), appends.stderr
    assert appends.stderr.startswith("Runtime: gpu\n")
    assert "Clean: " in appends.stderr
    assert (racy.returncode, "Race between" in racy.stderr) == (1, True)
    assert (ptx.returncode, ptx.stdout, "Not checked for order" in ptx.stderr) == (0, "ok\n", True)
