"""The keys of `synclab check --watch`: how they are read, and what they show."""

import os
import select
import sys
import termios
import time
import tty
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from synclab.console import say, say_where
from synclab.course.definition.exercises import Exercise
from synclab.course.practice.progress import lesson_of
from synclab.lessons.terminal import show_lesson

HINT, LIST, LESSON, QUIT = "hlrq"
MENU = f"{HINT}: a hint   {LIST}: the list   {LESSON}: read the lesson   {QUIT}: quit"
CTRL_D = "\x04"


@dataclass(frozen=True)
class Keyboard:
    terminal: int | None  # None if the input is no terminal, or belongs to another job.

    def key(self, seconds: float) -> str:
        """Waits that long at most, and is empty if no key came."""
        if self.terminal is None:
            time.sleep(seconds)
            return ""
        if not select.select([self.terminal], [], [], seconds)[0]:
            return ""
        key = os.read(self.terminal, 1).decode("ascii", "replace")
        return QUIT if key in ("", CTRL_D) else key


@contextmanager
def keyboard() -> Iterator[Keyboard]:
    """Gives each key at once, with no Enter and no echo. Ctrl-C still interrupts."""
    try:
        terminal = sys.stdin.fileno()
        is_ours = os.tcgetpgrp(terminal) == os.getpgrp()
    except (AttributeError, OSError, ValueError):
        is_ours = False
    if not is_ours:
        yield Keyboard(None)
        return
    before = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal)
        yield Keyboard(terminal)
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, before)


@dataclass(frozen=True)
class Help:
    hints_shown: Counter[str] = field(default_factory=Counter)

    def hint(self, exercise: Exercise) -> None:
        """Shows the next hint, or the last one again."""
        if not (hints := exercise.hints()):
            say(f"{exercise.name} has no hints.")
            return
        self.hints_shown[exercise.name] += 1
        number = min(self.hints_shown[exercise.name], len(hints))
        say(f"{exercise.name}, hint {number} of {len(hints)}:\n\n{hints[number - 1]}")

    def lesson(self, exercise: Exercise) -> None:
        """Shows its lesson. An instructor's own exercise has none, so it shows its task."""
        if lesson := lesson_of(exercise.name):
            show_lesson(lesson.file, False, f"synclab lesson {lesson.key}")
            say_where(lesson.file, "With its figures")
        elif (task := exercise.folder / "README.md").exists():
            show_lesson(task)
        else:
            say(f"{exercise.name} has no lesson.")
