"""`synclab check --watch`.

It looks at the files by name, a few times a second. So a save by rename is seen like any other, and
so is one on a network or WSL drive, where Linux sends no notice.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from synclab.console import say
from synclab.course.definition.exercises import SOURCES, Exercise
from synclab.course.definition.marks import Mark
from synclab.course.judging.prebuilt import PrebuiltExercise, prepare
from synclab.course.practice import keys
from synclab.course.practice.progress import Progress, to_mend
from synclab.course.submissions.submission import Submission
from synclab.errors import SynclabError
from synclab.toolchain.compilers import find_toolchain

LOOK_EVERY_S = 0.2
Stamps = dict[Path | str, object]


def stamps_in(exercise: Exercise) -> Stamps:
    """Stamps its sources, but not an editor's drafts such as `.#01_timer.cpp`."""
    stamps: Stamps = {}
    with suppress(OSError):  # In the middle of a save. The next look sees the whole of it.
        for file in sorted(exercise.folder.rglob("[!.]*")):
            if file.suffix in SOURCES and file.exists():
                status = file.stat()
                stamps[file] = status.st_ino, status.st_size, status.st_ctime_ns
        # The student's headers may lie outside the folder.
        stamps |= Submission.read([exercise.answer], [exercise.name]).helpers.items()
    return stamps


def look(exercises: list[Exercise]) -> dict[str, Stamps]:
    return {exercise.name: stamps_in(exercise) for exercise in exercises}


def saves_and_keys(
    exercises: list[Exercise], seen: dict[str, Stamps], board: keys.Keyboard
) -> Iterator[list[str] | str]:
    """Yields each key, and the exercises that have changed whenever two looks in a row agree."""
    last = seen
    while True:
        if key := board.key(LOOK_EVERY_S):
            yield key
            continue
        now = look(exercises)
        if now == last != seen:
            yield [name for name in now if now[name] != seen[name]]
            seen = now
        last = now


def watch(progress: Progress, exercises: list[Exercise], first: PrebuiltExercise) -> None:
    """Checks each save with the runtime and policy of `first`, until the user ends it."""
    tools, work, helper = find_toolchain(), list(progress.work.values()), keys.Help()
    marks: dict[str, Mark] = {}
    saved: Mark | None = None

    def check(chosen: list[Exercise]) -> None:
        nonlocal saved
        fresh = progress.judge(prepare(chosen, first.runtime, tools, first.policy))
        marks.update({mark.exercise: mark for mark in fresh})
        saved = fresh[0] if len(fresh) == 1 else None
        progress.show(list(marks.values()), saved)

    def answer(key: str) -> None:
        mark = to_mend(list(marks.values()), saved) or saved or next(iter(marks.values()))
        say("")
        if key == keys.HINT:
            helper.hint(progress.work[mark.exercise])
        elif key == keys.LESSON:
            helper.lesson(progress.work[mark.exercise])
        else:
            Console().clear()
            progress.show(list(marks.values()), saved)

    seen = look(work)  # First, so that a save during the check is not lost.
    check(exercises)
    with keys.keyboard() as board:
        ways = " Ctrl-C ends it." if board.terminal is None else f"\n{keys.MENU}"
        say(f"\nWaiting for you to save.{ways}")
        for event in saves_and_keys(work, seen, board):
            try:
                if isinstance(event, list):
                    Console().clear()
                    say(f"\nSaved at {time.strftime('%X')}: {', '.join(event)}")
                    check([exercise for exercise in exercises if exercise.name in event])
                elif event == keys.QUIT:
                    return
                elif event in (keys.HINT, keys.LESSON, keys.LIST):
                    answer(event)
                else:
                    continue
            except (SynclabError, OSError) as error:  # Such as a check.cpp that is being edited.
                say(str(error))
            say(f"\nWaiting for you to save.{ways}")
