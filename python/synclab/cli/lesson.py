"""`synclab lesson`."""

from typing import Annotated

import typer

from synclab import paths
from synclab.console import say_where
from synclab.lessons.path import lesson_named
from synclab.lessons.terminal import show_lesson, show_path

OTHER = {"kernels": "kernels", "profile": "profile-lesson", "pytorch": "pytorch"}


def lesson(
    choice: Annotated[str, typer.Argument(metavar="[LESSON]", show_default=False)] = "",
    answers: Annotated[bool, typer.Option("--answers", help="Answer its questions too.")] = False,
) -> None:
    """List the lessons in order, or print one and where its file is."""
    if not choice:
        show_path()
        return
    page = paths.ROOT / f"docs/{OTHER[choice]}.md" if choice in OTHER else lesson_named(choice).file
    show_lesson(page, answers, f"synclab lesson {choice}")
    say_where(page, "With its figures")
