"""Grades a large Canvas export, kills the grader halfway, and runs it again.

Run it with: cmake --build --preset figures --target benchmark_resume
Nothing may be lost or graded twice, and the grader's memory must not grow with the class.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

from limits_table import show

from synclab.course.definition.exercises import Exercise
from synclab.paths import EXERCISES

EXERCISE = Exercise(EXERCISES / "01_timer")
FIRST_ID = 1000
GROWTH_MB = 20


def is_right(user: int) -> bool:
    return user % 5 != 0


def write_class(folder: Path, students: int) -> list[str | Path]:
    """The command that grades it. One more student is on the roster, and hands in nothing."""
    folder.mkdir()
    users = range(FIRST_ID, FIRST_ID + students)
    solution = EXERCISE.folder / "instructor/solution.cpp"
    with zipfile.ZipFile(folder / "class.zip", "w") as export:
        for user in users:
            name = f"student{user}_{user}_5{user}_{EXERCISE.answer.name}"
            export.write(solution if is_right(user) else EXERCISE.answer, name)
    rows = [f"Student {user},{user},s{user},One" for user in (*users, users.stop)]
    (folder / "roster.csv").write_text("\n".join(["Student,ID,SIS Login ID,Section", *rows]))
    arguments: list[str | Path] = [folder / "class.zip", EXERCISE.name, "--course", EXERCISES]
    return [sys.executable, "-m", "synclab", "grade", *arguments, "--roster", folder / "roster.csv"]


def grade(command: list[str | Path], folder: Path, kill_at: int | None = None) -> float:
    """The peak of the grader's own memory, in MB."""
    peak_kb = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak_kb = int(status.split("VmHWM:")[1].split()[0])
            if kill_at and len(list(folder.glob("class-grades/feedback/*"))) >= kill_at:
                process.kill()
            time.sleep(0.05)
    if process.returncode and not kill_at:
        sys.exit("synclab grade failed")
    return peak_kb * 1024 / 1e6


def marked_records(folder: Path) -> set[tuple[Path, int]]:
    records = folder.glob("class-grades/records/[!.]*")
    return {(file, file.stat().st_mtime_ns) for file in records if "verdict" in file.read_text()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=500, help="the class's size")
    students = parser.parse_args().students
    with tempfile.TemporaryDirectory() as name:
        small, large = Path(name, "small"), Path(name, "large")
        small_mb = grade(write_class(small, 20), small)
        command, begin = write_class(large, students), time.monotonic()
        killed_mb = grade(command, large, kill_at=students // 2)
        before = marked_records(large)
        large_mb = max(killed_mb, grade(command, large))
        seconds, again = time.monotonic() - begin, before - marked_records(large)
        with (large / "class-grades/canvas.csv").open(encoding="utf-8") as file:
            found = [(row[1], row[-1]) for row in csv.reader(file)][2:]

    last = FIRST_ID + students
    expected = [(str(n), str(int(is_right(n) and n < last))) for n in range(FIRST_ID, last + 1)]
    wrong = len(set(expected) - set(found)) + abs(len(found) - len(expected))
    print(f"{students} students in {seconds:.0f} s, with a kill after {len(before)}.")
    print(f"The grader's memory: {small_mb:.0f} MB for 20 students, and {large_mb:.0f} MB for all.")
    return show(
        [
            ("Grades lost or wrong", wrong, 1),
            ("Graded twice", len(again), 1),
            ("Growth of memory, MB", large_mb - small_mb, GROWTH_MB),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
