"""What the commands print. Text from a run is never read as markup or as control codes."""

import sys
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

PLURALS = {"copy": "copies", "launch": "launches"}


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)


def counted(count: float, noun: str = "call") -> str:
    several = PLURALS.get(noun, f"{noun}s")
    return f"{round(count):,} {noun if round(count) == 1 else several}"


def say(text: str, *, error: bool = False) -> None:
    Console(stderr=error).print(Text(printable(text)), soft_wrap=True)


def say_where(page: Path, what: str = "Report") -> None:
    say(f"{what}: {page.resolve()}")


def progress_bar() -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    console = Console()
    return Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=2,
        disable=not sys.stdout.isatty(),  # Jupyter sets FORCE_COLOR, but cannot redraw a line.
    )
