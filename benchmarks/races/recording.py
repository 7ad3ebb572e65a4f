"""Writes each result as it comes, and each part's file at the end."""

import json
import re
import subprocess
import threading
import time
import zipfile
from pathlib import Path

from races.parts import Job, Result

ABSOLUTE_FOLDER = re.compile(r"(?<![\w.])/(?:[\w.+@-]+/)+")


def machine() -> dict[str, str]:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader", "--id=0"]
    try:
        gpu, driver = subprocess.check_output(query, text=True, timeout=20).strip().split(", ")
    except (OSError, ValueError, subprocess.SubprocessError):
        gpu = driver = "unknown"
    return {"gpu": gpu, "driver": driver, "date": time.strftime("%Y-%m-%d")}


class Recorder:
    def __init__(self, out: Path) -> None:
        self.out, self.machine, self.began = out, machine(), time.strftime("%H%M%S")
        self.results: list[Result] = []
        self.lock = threading.Lock()
        out.mkdir(parents=True, exist_ok=True)

    def add(self, job: Job, measured: Result, folder: Path) -> None:
        names = {"part": job.part, "name": job.name, "form": job.form, "run": job.repeat}
        line = ABSOLUTE_FOLDER.sub("", json.dumps(names | measured))
        with self.lock:
            self.results.append(json.loads(line))
            with (self.out / "results.jsonl").open("a") as file:
                print(line, file=file)
            if wrong := measured.get("wrong"):
                print(f"WRONG {job.part} {job.name} {job.form} #{job.repeat}: {wrong}", flush=True)
            if wrong or job.part == "workloads":
                self.keep(folder, f"{self.began}/{job.part}/{job.name}-{job.form}-{job.repeat}")

    def keep(self, folder: Path, name: str) -> None:
        with zipfile.ZipFile(self.out / "kept.zip", "a", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(folder.rglob("*")):
                if path.is_file():
                    archive.write(path, f"{name}/{path.relative_to(folder)}")

    def results_of(self, part: str) -> list[Result]:
        chosen = (result for result in self.results if result["part"] == part)
        return sorted(chosen, key=lambda result: (result["name"], result["form"], result["run"]))

    def write(self, part: str, summary: list[str]) -> None:
        """A result takes one line, so that a change in it is easy to read."""
        head = json.dumps({**self.machine, "summary": summary}, indent=1).removesuffix("\n}")
        rows = ",\n".join(f"  {json.dumps(result)}" for result in self.results_of(part))
        (self.out / f"races_{part}.json").write_text(f'{head},\n "results": [\n{rows}\n ]\n}}\n')
