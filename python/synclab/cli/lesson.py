"""`synclab lesson`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from synclab import paths
from synclab.console import say, say_where
from synclab.lessons.path import lesson_named
from synclab.lessons.terminal import show_lesson, show_path


def lesson(
    choice: Annotated[str, typer.Argument(metavar="[LESSON]", show_default=False)] = "",
    answers: Annotated[bool, typer.Option("--answers", help="Answer its questions too.")] = False,
) -> None:
    """List the lessons in order, or print one and where its file is."""
    if not choice:
        show_path()
        return
    page = lesson_named(choice).file
    show_lesson(page, answers, f"synclab lesson {choice}")
    say_where(page, "With its figures")
    if Path.cwd() != paths.ROOT:
        say(f"Its commands are for this folder: cd {shlex.quote(str(paths.ROOT))}")
