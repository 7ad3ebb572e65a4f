"""Times `synclab grade` against its targets: one student on one core, and then a class.

Run it with: cmake --build --preset figures --target benchmark_grading
Every student hands in the first ten solutions, which take the checks longer than wrong answers do.
Both runs start with nothing compiled. kill_and_resume.py has the large class.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from limits_table import show

from synclab.course.definition.course import find_course
from synclab.paths import EXERCISES

FIRST_TEN = [str(number) for number in range(1, 11)]  # The targets are for these.
ONE_STUDENT_S = 60
ONE_STUDENT_MB = 768
CORE_S_PER_STUDENT = 12  # In a class: 100 students in 600 s on two cores.


def resident_bytes(pid: int) -> int:
    """Of a process and its descendants. Pages that they share count once for each."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
        children = map(int, " ".join(lists).split())
        return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident_bytes, children))
    return 0


def grade(students: int, cores: list[int]) -> tuple[float, float]:
    """Seconds, and the peak of all the processes' memory together, in MB."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for student in range(students):
            work = folder / "class" / f"student {student}"
            work.mkdir(parents=True)
            for exercise in find_course(EXERCISES).choose(FIRST_TEN):
                solution = exercise.folder / f"instructor/solution{exercise.answer.suffix}"
                shutil.copy(solution, work / exercise.answer.name)

        command = ["timeout", str(5 * ONE_STUDENT_S * students)]
        command += ["taskset", "--cpu-list", ",".join(map(str, cores))]
        command += [sys.executable, "-m", "synclab", "grade", str(folder / "class"), *FIRST_TEN]
        command += ["--course", str(EXERCISES)]
        environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
        begin, peak = time.monotonic(), 0
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, resident_bytes(process.pid))
                time.sleep(0.05)
        seconds = time.monotonic() - begin
        if process.returncode:
            sys.exit("synclab grade failed")

        with (folder / "class-grades/grades.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        wrong = [row for row in rows if row["passed"] != row["out_of"]]
        if wrong or len(rows) != students:
            sys.exit(f"The solutions did not all pass: {wrong}")
        return seconds, peak / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=100, help="the class's size, or 0 for none")
    students = parser.parse_args().students
    cores = sorted(os.sched_getaffinity(0))

    seconds, mb = grade(1, cores[:1])
    rows = [
        ("1 student, 1 core, s", seconds, float(ONE_STUDENT_S)),
        ("1 student, 1 core, MB", mb, ONE_STUDENT_MB),
    ]
    if students > 0:
        cores = cores[:students]
        label = f"{students} students, {len(cores)} cores, s"
        target = students * CORE_S_PER_STUDENT / len(cores)
        rows.append((label, grade(students, cores)[0], target))

    return show(rows)


if __name__ == "__main__":
    sys.exit(main())
