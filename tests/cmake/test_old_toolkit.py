import os
import subprocess
import sys

from synclab.paths import ROOT


def test_with_an_older_nvcc_the_build_says_so_and_goes_on_without_the_labs(tmp_path):
    nvcc = tmp_path / "nvcc"
    nvcc.write_text("#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
    nvcc.chmod(0o755)
    options = [f"-DCMAKE_CUDA_COMPILER={nvcc}", f"-DPython3_EXECUTABLE={sys.executable}"]
    configure = [os.environ.get("CMAKE_COMMAND", "cmake"), "-S", ROOT, "-B", tmp_path, *options]
    said = subprocess.check_output(configure, text=True, timeout=300)
    assert "is from CUDA 11.8, and the labs need 12 or later" in said

    environment = {name: value for name, value in os.environ.items() if name != "SYNCLAB_BIN"}
    run = [tmp_path / "bin/synclab", "run", "1"]
    done = subprocess.run(run, cwd=tmp_path, env=environment, capture_output=True, timeout=60)
    assert done.returncode == 77  # With --or-recorded, it then draws the recorded runs.
    assert b"CUDA 12 or later" in done.stderr
