"""Puts each label beside its data, where it covers neither data nor another label."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.transforms import Bbox
from numpy.typing import NDArray


@dataclass(frozen=True)
class Label:
    text: str
    colour: str
    at: tuple[float, float]


def ink_of(axes: Axes) -> NDArray[np.float64]:
    """Pixels along everything that is drawn. The faint lines of spread get few, so count less."""
    dots = []
    for line in axes.lines:
        pixels = axes.transData.transform(line.get_xydata())
        steps = np.linspace(0, 1, 5 if line.get_marker() == "None" else 40)[:, None]
        dots.append(pixels)
        dots += [a + (b - a) * steps for a, b in pairwise(pixels)]
    return np.vstack(dots)


def place(axes: Axes, labels: list[Label]) -> None:
    """Call it once the layout is final."""
    ink = ink_of(axes)
    marked = [np.asarray(line.get_xydata()) for line in axes.lines if line.get_marker() != "None"]
    marks = axes.transData.transform(np.vstack(marked))
    frame = axes.get_window_extent()
    scale = axes.figure.dpi / 72
    taken: list[Bbox] = []
    angles = [math.radians(angle) for angle in (0, 35, -35, 90, -90, 145, -145, 180, 60, -60)]

    for label in labels:
        text = axes.annotate(label.text, label.at, color=label.colour, fontsize=10.5)
        text.set_in_layout(False)
        extent = text.get_window_extent()
        text.remove()
        x, y = axes.transData.transform(label.at)

        others = marks[np.hypot(*(marks - (x, y)).T) > 10 * scale]

        choices = []
        for distance in (8, 16, 28, 44, 62):
            for rank, angle in enumerate(angles):
                across, up = math.cos(angle), math.sin(angle)
                side = 0 if abs(across) < 0.1 else math.copysign(1, across)
                left = x + distance * scale * across + (side - 1) * extent.width / 2
                bottom = y + distance * scale * up + (up - 1) * extent.height / 2
                box = Bbox.from_bounds(left, bottom, extent.width, extent.height)
                near = box.padded(3 * scale)
                covered = np.sum(np.all((ink > near.min) & (ink < near.max), axis=1))
                outside = not (frame.contains(*box.min) and frame.contains(*box.max))
                clashes = sum(box.padded(scale).overlaps(other) for other in taken)
                gaps = np.hypot(*np.maximum(0, np.maximum(box.min - others, others - box.max)).T)
                misleads = np.sum(gaps < distance * scale)  # It is nearer to another mark.
                cost = 1000 * (clashes + outside) + 12 * min(covered, 20) + 45 * misleads
                cost += distance + rank / 2
                choices.append((cost, distance, box))
        _, distance, box = min(choices, key=lambda choice: choice[0])

        taken.append(box)
        red, green, blue = to_rgb(label.colour)
        leader = {"arrowstyle": "-", "color": label.colour, "linewidth": 0.6, "shrinkB": 5}
        axes.annotate(
            label.text,
            label.at,
            xytext=((box.x0 - x) / scale, (box.y0 - y) / scale),
            textcoords="offset points",
            va="bottom",
            color=(0.82 * red, 0.82 * green, 0.82 * blue),  # Thin letters need more contrast.
            fontsize=10.5,
            arrowprops=leader if distance > 8 else None,
        ).set_in_layout(False)
