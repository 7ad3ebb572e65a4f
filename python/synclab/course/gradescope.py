"""The autograder. `run_autograder` runs this in /autograder, and `setup.sh` with --prepare."""

import json
import os
import sys
import threading
from dataclasses import replace
from pathlib import Path

from synclab import paths
from synclab.course.definition.course import Course, find_course
from synclab.course.definition.marks import Mark, tally
from synclab.course.judging.grader import Grader, seed_of
from synclab.course.judging.policy import Policy, practice_policy
from synclab.course.judging.prebuilt import PrebuiltExercise, prepare
from synclab.course.submissions.submission import Submission
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU_LESS
from synclab.toolchain.limits import Stopped
from synclab.toolchain.sandbox import find_sandbox

BUDGET_S = 540  # At 10 minutes, Gradescope gives a zero and shows nothing.
NOBODY = 65534


def submitters(metadata: Path) -> str:
    users = json.loads(metadata.read_bytes())["users"] if metadata.exists() else []
    return " ".join(sorted(str(user["id"]) for user in users))


def tests_of(mark: Mark, course: Course) -> list[dict[str, object]]:
    """Students see what hidden checks found only once the grades are published."""
    terms, earned = course.terms[mark.exercise], course.earned(mark)
    whole: dict[str, object] = {
        "name": f"{mark.exercise}: {mark.verdict}" + " (NOT JUDGED)" * mark.for_review,
        "number": str(int(mark.exercise[:2])),
        "score": earned,
        "max_score": terms.points,
        "output": mark.explain(),
        "visibility": "visible",
        "extra_data": {"verdict": mark.verdict, "check": mark.check, "runtime": mark.runtime},
    }
    if not terms.hidden_checks:
        return [whole]
    shown = terms.shown_checks()
    lines = [f"{name}: {'pass' if mark.parts.get(name) else 'fail'}" for name in shown]
    lines.append("What the hidden checks found comes with the grades. For any other: synclab check")
    most = round(sum(shown.values()), 2)
    score = min(earned, round(sum(shown[name] for name in shown if mark.parts.get(name)), 2))
    unchecked = mark.for_review or mark.check in ("file", "compile")
    visible = {"name": mark.exercise, "number": whole["number"], "score": score, "max_score": most}
    visible["output"] = mark.explain() if unchecked else "\n".join(lines)
    whole |= {"score": round(earned - score, 6), "max_score": round(terms.points - most, 6)}
    whole |= {"name": f"{whole['name']}, with the hidden checks", "visibility": "after_published"}
    return [visible | {"visibility": "visible"}, whole]


def results(marks: list[Mark], seed: int, course: Course) -> dict[str, object]:
    hidden = any(terms.hidden_checks for terms in course.terms.values())
    summary = "Checked" if hidden else tally(marks)
    lines = [
        f"{summary}, on the {GPU_LESS} runtime.",
        f"To get the same inputs: synclab check --runtime {GPU_LESS} --seed {seed}",
    ]
    if waiting := [mark.exercise for mark in marks if mark.for_review]:
        lines.append(
            f"NOT JUDGED: {', '.join(waiting)}. The 0 shown is not final. "
            "Submit again, or ask your instructor for a review."
        )
    tests = [test for mark in marks for test in tests_of(mark, course)]
    score = round(sum(map(course.earned, marks)), 6)
    return {"score": score, "output": "\n".join(lines), "tests": tests}


def autograde(
    home: Path, prebuilts: list[PrebuiltExercise], course: Course, budget_s: float = BUDGET_S
) -> None:
    seed = seed_of(submitters(home / "submission_metadata.json"))
    given = {file.name for each in course.exercises for file in each.checks}
    submission = Submission.read(
        [home / "submission"], [prebuilt.exercise for prebuilt in prebuilts], given
    )
    stop = threading.Event()
    timer = threading.Timer(budget_s, stop.set)
    timer.daemon = True
    timer.start()

    graders = [Grader(prebuilt, seed, stop) for prebuilt in prebuilts]
    cut_short = "The autograder ended before it had judged this exercise."
    marks = [grader.mark("inconclusive", "budget", cut_short) for grader in graders]
    for index, grader in enumerate(graders):
        try:
            marks[index] = grader.grade(submission)
        except Stopped:
            print(f"{grader.prebuilt.exercise}: out of time")
        # After each exercise, in case the container is killed during the next.
        report = json.dumps(results(marks, seed, course), indent=2)
        (home / "results/results.json").write_text(report)
    timer.cancel()


def policy_for(course: Course) -> Policy:
    """The container may allow no sandbox, so answers are also built and run as `nobody`."""
    user = NOBODY if os.geteuid() == 0 else None
    return replace(practice_policy(course, find_sandbox(user)), for_students=True, user=user)


def main() -> None:
    course = find_course(paths.EXERCISES)
    prebuilts = prepare(course.exercises, GPU_LESS, find_toolchain(), policy_for(course))
    if sys.argv[1:] != ["--prepare"]:
        autograde(Path.cwd(), prebuilts, course)


if __name__ == "__main__":
    main()
