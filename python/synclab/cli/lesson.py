"""`synclab lesson`."""

from typing import Annotated

import typer

from synclab import paths
from synclab.console import say_where
from synclab.lessons import show_lesson

OTHER_LESSONS = {"kernels": "kernels", "profile": "profile-lesson"}  # Their pages under docs/.


def lesson(
    choice: Annotated[str, typer.Argument(metavar="LAB")],
    answers: Annotated[bool, typer.Option("--answers", help="Answer its questions too.")] = False,
) -> None:
    """Print a lab's lesson, or the lesson `kernels` or `profile`, and where its file is."""
    from synclab.catalog import lab_named

    name = OTHER_LESSONS.get(choice) or lab_named(choice)
    page = paths.ROOT / (f"labs/{name}/README.md" if name[0].isdigit() else f"docs/{name}.md")
    show_lesson(page, answers, f"synclab lesson {choice}")
    say_where(page, "With its figures")
