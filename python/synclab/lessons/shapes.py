"""Redraws a diagram as PowerPoint's own shapes, which a teacher can edit.

It takes the part of SVG that docs/pages.md lists, and refuses the rest.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from PIL import ImageColor
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_CONNECTOR, MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml.ns import qn
from pptx.util import Emu

SANS, MONO = "Arial", "Courier New"
Look = dict[str, str]  # An element's attributes, with those that it inherits.
Point = tuple[float, float]
Area = tuple[int, int, int, int]  # Left, top, width and height, in EMU.


def numbers(text: str) -> list[float]:
    return [float(number) for number in re.split(r"[\s,]+", text.strip())]


def colour(text: str) -> Any:
    return RGBColor(*ImageColor.getrgb(text)[:3])  # type: ignore[no-untyped-call]


def paint(fill: Any, text: str) -> None:
    if text == "none":
        fill.background()
    else:
        fill.solid()
        fill.fore_color.rgb = colour(text)


@dataclass
class Pen:
    shapes: Any
    scale: float  # EMU to a unit of the SVG.
    origin: Point

    def at(self, x: float, y: float) -> tuple[int, int]:
        return round(self.origin[0] + x * self.scale), round(self.origin[1] + y * self.scale)

    def area(self, x: float, y: float, width: float, height: float) -> Area:
        return *self.at(x, y), round(width * self.scale), round(height * self.scale)

    def outline(self, shape: Any, look: Look) -> None:
        shape._element.remove(shape._element.find(qn("p:style")))  # The theme's shadow.
        paint(shape.line.fill, look.get("stroke", "none"))
        shape.line.width = round(float(look.get("stroke-width", 1)) * self.scale)
        if look.get("stroke-dasharray", "none") != "none":
            shape.line.dash_style = MSO_LINE.DASH

    def solid(self, shape: Any, look: Look) -> None:
        paint(shape.fill, look.get("fill", "black"))
        self.outline(shape, look)

    def lines(self, points: list[Point], look: Look) -> None:
        for index, (begin, end) in enumerate(pairwise(points)):
            line = self.shapes.add_connector(
                MSO_CONNECTOR.STRAIGHT, *self.at(*begin), *self.at(*end)
            )
            self.outline(line, look)
            stroke = line.line._get_or_add_ln()
            ends = ("marker-start", "a:headEnd", 0), ("marker-end", "a:tailEnd", len(points) - 2)
            for marker, tag, segment in ends:
                if look.get(marker, "none") != "none" and index == segment:
                    stroke.append(
                        stroke.makeelement(qn(tag), {"type": "triangle", "w": "lg", "len": "lg"})
                    )

    def text(self, words: str, x: float, y: float, look: Look) -> None:
        size = float(look.get("font-size", 16))
        width = size * (0.62 * len(words) + 1.5)  # Enough that it does not wrap.
        share, align = {
            "start": (0, PP_ALIGN.LEFT),
            "middle": (0.5, PP_ALIGN.CENTER),
            "end": (1, PP_ALIGN.RIGHT),
        }[look.get("text-anchor", "start")]
        box = self.area(x - share * width, y - size, width, 1.3 * size)
        frame = self.shapes.add_textbox(*box).text_frame
        frame.word_wrap, frame.vertical_anchor = True, MSO_ANCHOR.MIDDLE
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        frame.paragraphs[0].alignment = align
        run = frame.paragraphs[0].add_run()
        run.text, run.font.size = words, Emu(round(size * self.scale))
        run.font.name = MONO if "mono" in look.get("font-family", "") else SANS
        run.font.bold = look.get("font-weight") in ("bold", "600", "700")
        run.font.italic = look.get("font-style") == "italic"
        run.font.color.rgb = colour(look.get("fill", "black"))

    def draw(self, element: ElementTree.Element, inherited: Look) -> None:
        tag, look = element.tag.rpartition("}")[2], inherited | element.attrib

        def own(names: str) -> list[float]:
            return [float(element.get(name, 0)) for name in names.split()]

        if unknown := {"class", "style", "transform" * (tag != "g")} & set(element.attrib):
            raise ValueError(f"<{tag}> has {unknown.pop()}")
        if tag in ("svg", "g"):
            move = element.get("transform", "translate(0)").removeprefix("translate(")
            pen = Pen(self.shapes, self.scale, self.at(*[*numbers(move.rstrip(")")), 0][:2]))
            for child in element:
                pen.draw(child, look)
        elif tag == "rect":
            x, y, width, height, radius = own("x y width height rx")
            kind = MSO_SHAPE.ROUNDED_RECTANGLE if radius else MSO_SHAPE.RECTANGLE
            self.solid(shape := self.shapes.add_shape(kind, *self.area(x, y, width, height)), look)
            if radius:
                shape.adjustments[0] = min(0.5, radius / min(width, height))
        elif tag in ("circle", "ellipse"):
            x, y, rx, ry = own("cx cy r r" if tag == "circle" else "cx cy rx ry")
            box = self.area(x - rx, y - ry, 2 * rx, 2 * ry)
            self.solid(self.shapes.add_shape(MSO_SHAPE.OVAL, *box), look)
        elif tag in ("line", "polyline", "polygon"):
            values = own("x1 y1 x2 y2") if tag == "line" else numbers(element.attrib["points"])
            points = list(zip(values[::2], values[1::2], strict=True))
            if tag == "polygon":
                first, *rest = (self.at(*point) for point in points)
                builder = self.shapes.build_freeform(*first).add_line_segments(rest)
                self.solid(builder.convert_to_shape(), look)
            else:
                self.lines(points, look)
        elif tag == "text" and not len(element):
            x, y = own("x y")
            self.text(" ".join((element.text or "").split()), x, y, look)
        elif tag not in ("defs", "title", "desc"):
            raise ValueError(f"it has a <{tag}>{' with parts' * bool(len(element))}")


def draw_diagram(file: Path, shapes: Any, area: Area) -> None:
    """Centres it in the area. Raises ValueError, KeyError or SyntaxError for other SVG."""
    root = ElementTree.parse(file).getroot()
    x, y, width, height = numbers(root.attrib["viewBox"])
    scale = min(area[2] / width, area[3] / height)
    left = area[0] + (area[2] - width * scale) / 2 - x * scale
    top = area[1] + (area[3] - height * scale) / 2 - y * scale
    Pen(shapes, scale, (left, top)).draw(root, {})
