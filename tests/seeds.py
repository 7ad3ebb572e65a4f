"""Marks each answer in course/answers with many seeds, and counts the wrong marks.

    python tests/seeds.py --seeds 20 [MORE...]

An answer must pass if it is called right*, and otherwise fail, with the same partial credit. Each
further one is a file named as its exercise, in a folder that is so called.
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from synclab import paths
from synclab.course.definition.course import find_course
from synclab.course.judging.grader import Grader
from synclab.course.judging.prebuilt import prepare
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU_LESS
from synclab.toolchain.limits import scratch_folder
from synclab.toolchain.parallel import cores, in_parallel

OURS = sorted(Path(__file__).parent.glob("course/answers/*/*.cu"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("more", nargs="*", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    answers = [(file, file.parent.name, file.stem) for file in OURS]
    answers += [(file, file.stem, file.parent.name) for file in options.more]
    built = prepare(find_course(paths.EXERCISES).exercises, GPU_LESS, find_toolchain())
    prebuilts = {prebuilt.exercise: prebuilt for prebuilt in built}

    def is_wrong(answer, stop):
        file, exercise, name = answer
        grader = Grader(prebuilts[exercise], 0, stop)
        with scratch_folder() as scratch:
            unbuilt = grader.build(file.read_bytes(), scratch, file.suffix)
            marks = [
                unbuilt or replace(grader, seed=seed).run_every_part(scratch)
                for seed in range(options.seeds)
            ]
        seen = Counter((mark.verdict, *mark.parts.values()) for mark in marks)
        due = "pass" if name.startswith("right") else "fail"
        wrong = bool(unbuilt) or len(seen) > 1 or marks[0].verdict != due
        print(f"{'WRONG ' * wrong}{exercise} {name}: {dict(seen)}", flush=True)
        return wrong

    wrong = sum(in_parallel(is_wrong, answers, 2 * cores()))
    print(f"{wrong} of {len(answers)} answers got a wrong mark with one of {options.seeds} seeds.")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
