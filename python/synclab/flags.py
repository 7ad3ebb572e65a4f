"""Checks of the values of flags that several commands share."""

import math

import typer


def refuse_nan(value: float | None) -> float | None:
    """Older releases of Typer let it through any range."""
    if value is not None and math.isnan(value):
        raise typer.BadParameter("it is not a number.")
    return value
