"""Prints a lesson in a terminal, which has no folds and cannot follow a relative link."""

import re
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown

from synclab.console import say
from synclab.lessons.path import exercise_number, lessons, parts, text_of

FOLD = re.compile(r"<details>\s*<summary>(.*?)</summary>(.*?)</details>", re.DOTALL)
CODE_OR_LINK = re.compile(r"```.*?```|`[^`]*`|(!?)\[([^][]*)\]\(([^()\s]+)\)", re.DOTALL)


def number_links(text: str, page: Path) -> tuple[str, list[str]]:
    """The text with a number in place of each link's target, and the targets as whole paths."""
    targets: dict[str, int] = {}

    def numbered(found: re.Match[str]) -> str:
        figure, words, target = found.groups()
        if not target:
            return found[0]
        if "://" not in target:
            path, mark, heading = target.partition("#")
            target = f"{(page.parent / (path or page.name)).resolve()}{mark}{heading}"
        number = targets.setdefault(target, len(targets) + 1)
        return f"{'Figure: ' if figure else ''}{words} \\[{number}\\]"

    return CODE_OR_LINK.sub(numbered, text), list(targets)


def show_lesson(page: Path, answers: bool = True, command: str = "") -> None:
    """`command` is the one that prints this lesson."""
    text = re.sub(r"<!--.*?-->", "", text_of(page))
    text, folds = FOLD.subn(r"**\1:**\2" if answers else "", text)
    text, targets = number_links(text, page)
    Console().print(Markdown(text), width=100)
    if folds and not answers:
        say(f"\nFor the answers: {command} --answers")
    say("".join(f"\n[{number}] {target}" for number, target in enumerate(targets, 1)) + "\n")


def show_path() -> None:
    width = max(len(lesson.key) for lesson in lessons())
    for part, members in parts().items():
        say(part)
        for lesson in members:
            numbers = ", ".join(map(exercise_number, lesson.exercises))
            plural = "s" * (len(lesson.exercises) > 1)
            notes = "; ".join(
                filter(None, [lesson.takes, numbers and f"exercise{plural} {numbers}"])
            )
            say(f"  {lesson.key:{width}}  {lesson.title}" + (f" ({notes})" if notes else ""))
    say(f"\nTo begin: synclab lesson {lessons()[0].key}")
    say("As pages, with figures: synclab report recorded/h100, or the report of your own run")
