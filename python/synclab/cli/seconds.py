"""The type of the flags that take a length of time."""

import typer

LONGEST_S = 1e9


def seconds(text: str) -> float:
    if not 0 <= float(text) <= LONGEST_S:  # This is false for nan too.
        raise typer.BadParameter(f"{text} is not a number of seconds.")
    return float(text)


def positive_seconds(text: str) -> float:
    if seconds(text) < 0.1:
        raise typer.BadParameter("it must be at least 0.1 seconds.")
    return float(text)
