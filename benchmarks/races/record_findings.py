"""Records, on a GPU, what the library writes for a few programs. The reports are tested on that.

PYTHONPATH=python python benchmarks/races/record_findings.py tests/races/recordings
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from synclab import paths
from synclab.injection.accept import Accepted
from synclab.races.build import build, find_gpus
from synclab.races.check import Check

NAMES = sys.argv[2:] or [
    "torch-record-stream",
    "torch-staging-refill",
    "torch-graph-branches",
    "torch-late-checkpoint",
    "cupy-host-function",
]
BUILT = build(find_gpus())


def record(name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = Check(BUILT, Path(folder), name, Accepted()).environment(os.environb)
        command = [sys.executable, f"benchmarks/races/programs/{name}.py"]
        subprocess.run(command, env=environment, cwd=paths.ROOT, check=True, timeout=120)
        (file,) = Path(folder).glob("*.json")
        text = file.read_text().replace(f"{paths.ROOT}/", "")
    text = re.sub(r'"/[^"]*(/site-packages/|/lib/python3[^/"]*/)', r'"\1', text)
    content = json.loads(text)
    content["modules"] = [f"/lib/{Path(module).name}" for module in content["modules"]]
    Path(sys.argv[1], f"{name}.json").write_text(json.dumps(content) + "\n")


with ThreadPoolExecutor() as pool:
    list(pool.map(record, NAMES))
