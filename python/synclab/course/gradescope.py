"""The autograder. `run_autograder` runs this in /autograder, and `setup.sh` with --prepare."""

import json
import os
import sys
import threading
from pathlib import Path

from synclab.course.exercises import choose
from synclab.course.judge import Marker, seed_of
from synclab.course.kit import GPU_LESS, Kit, prepare
from synclab.course.limits import Stopped
from synclab.course.submissions import Submission
from synclab.course.toolchain import find_toolchain
from synclab.course.verdicts import Mark, tally

EXERCISES = Path(__file__).resolve().parents[2] / "exercises"  # In the archive.
BUDGET_S = 540  # At 10 minutes, Gradescope gives a zero and shows nothing.
NOBODY = 65534


def submitters(metadata: Path) -> str:
    users = json.loads(metadata.read_bytes())["users"] if metadata.exists() else []
    return " ".join(sorted(str(user["id"]) for user in users))


def results(marks: list[Mark], seed: int) -> dict[str, object]:
    lines = [
        f"{tally(marks)}, on the {GPU_LESS} runtime.",
        f"To get the same inputs: synclab check --runtime {GPU_LESS} --seed {seed}",
    ]
    if waiting := [mark.exercise for mark in marks if mark.for_review]:
        lines.append(
            f"NOT JUDGED: {', '.join(waiting)}. The 0 shown is not final. "
            "Submit again, or ask your instructor for a review."
        )
    tests = [
        {
            "name": f"{mark.exercise}: {mark.verdict}" + " (NOT JUDGED)" * mark.for_review,
            "number": str(int(mark.exercise[:2])),
            "score": int(mark.passed),
            "max_score": 1,
            "output": mark.explain(),
            "visibility": "visible",
            "extra_data": {"verdict": mark.verdict, "check": mark.check, "runtime": mark.runtime},
        }
        for mark in marks
    ]
    score = sum(mark.passed for mark in marks)
    return {"score": score, "output": "\n".join(lines), "tests": tests}


def autograde(home: Path, kits: list[Kit], budget_s: float = BUDGET_S) -> None:
    seed = seed_of(submitters(home / "submission_metadata.json"))
    submission = Submission.read([home / "submission"], [kit.exercise for kit in kits])
    user = NOBODY if os.geteuid() == 0 else None
    stop = threading.Event()
    timer = threading.Timer(budget_s, stop.set)
    timer.daemon = True
    timer.start()

    markers = [Marker(kit, seed, stop, user) for kit in kits]
    cut_short = "The autograder ended before it had judged this exercise."
    marks = [marker.mark("inconclusive", "budget", cut_short) for marker in markers]
    for index, marker in enumerate(markers):
        try:
            marks[index] = marker.grade(submission)
        except Stopped:
            print(f"{marker.kit.exercise}: out of time")
        # After each exercise, in case the container is killed during the next.
        (home / "results/results.json").write_text(json.dumps(results(marks, seed), indent=2))
    timer.cancel()


def main() -> None:
    kits = prepare(choose(EXERCISES, []), GPU_LESS, find_toolchain())
    if sys.argv[1:] != ["--prepare"]:
        autograde(Path.cwd(), kits)


if __name__ == "__main__":
    main()
