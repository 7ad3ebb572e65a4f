"""One look for each thing, in every figure. Marker and dash keep them apart without colour."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from synclab.results.estimates import number


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    dash: str = "-"


# The colours are Okabe and Ito's, which stay distinct for the colour-blind.
BLUE, SKY, GREEN, ORANGE = "#0072B2", "#56B4E9", "#009E73", "#E69F00"
RED, PINK, GREY, INK = "#D55E00", "#CC79A7", "#6E6E6E", "#1A1A1A"

LOOKS = {
    "spin": Look(RED, "o"),
    "yield": Look(ORANGE, "s", "--"),
    "blocking": Look(BLUE, "^"),
    "auto": Look(GREY, "D", ":"),
    "adaptive": Look(GREEN, "*"),
    "polling": Look(PINK, "v", "--"),
    "callback": Look(SKY, "P"),
    # For whatever is not a way of waiting.
    "first": Look("#882255", "o"),
    "second": Look("#332288", "s", "--"),
    "third": Look("#117733", "^", "-."),
    "fourth": Look("#997700", "v", ":"),
    "plain": Look(GREY, "D", ":"),
}
SPAN_COLOURS = {"wait": "#F3C9A8", "compute": SKY, "call": INK, "kernel": GREEN, "copy": "#882255"}
MODES = {"spin": "Spin", "yield": "Yield", "blocking": "BlockingSync", "auto": "Auto"}

RC: dict[Any, Any] = {
    "font.size": 11.5,
    "text.parse_math": False,  # A $ in a GPU's name is a dollar sign.
    "text.color": INK,
    "axes.titlesize": 12,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "svg.hashsalt": "synclab",  # The same run gives the same file.
}


def scaled(value: float, step: int, units: tuple[str, ...]) -> str:
    power = 0
    while power + 1 < len(units) and abs(value) >= step ** (power + 1):
        power += 1
    return f"{float(number(value / step**power).replace(',', '')):g} {units[power]}"


def size(count: float | str) -> str:
    return scaled(float(count), 1024, ("B", "KiB", "MiB", "GiB"))


def duration(microseconds: float | str) -> str:
    return scaled(float(microseconds), 1000, ("µs", "ms", "s"))


def words(name: str) -> str:
    return name.replace("_", " ")


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Returns a table in Markdown, which a summary may hold."""
    lines = (
        [cell.replace("|", "\\|") for cell in row] for row in [head, ["---"] * len(head), *rows]
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
