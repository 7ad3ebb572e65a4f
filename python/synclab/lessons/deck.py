"""The kinds of slide in a deck, and their look. Text goes in placeholders, which stay editable."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image
from pptx import Presentation
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml.ns import qn
from pptx.util import Inches, Pt

from synclab.console import printable, say
from synclab.lessons.document import Node
from synclab.lessons.shapes import MONO, SANS, Area, colour, draw_diagram, paint

NAVY, GREEN, QUIET, PANEL = "#14202f", "#00694d", "#566070", "#f1f4f8"
YOURS, RECORDED, MINT = "#0060a8", "#855400", "#e3f4ed"
COVER, WITH_TEXT, TITLE_ONLY = 0, 1, 5  # Layouts of python-pptx's template.
LEFT, TOP, WIDTH, HEIGHT = 0.7, 1.35, 11.93, 5.5  # Of the body, in inches.
Line = tuple[int, Node | str]  # A bullet's depth and its text. A depth of -1 has no bullet.
Label = tuple[str, str]  # Whose numbers a slide shows, and the colour for that.


def area(top: float, height: float) -> Area:
    return Inches(LEFT), Inches(top), Inches(WIDTH), Inches(height)


def runs_of(text: Node | str, bold: bool = False) -> list[tuple[str, bool, bool]]:
    """Each stretch of text, whether it is code, and whether it is bold."""
    if isinstance(text, str):
        return [(text, False, bold)]
    if text.type in ("text", "code_inline", "softbreak", "hardbreak"):
        return [(text.content or " " * ("break" in text.type), text.type == "code_inline", bold)]
    return [run for part in text.children for run in runs_of(part, bold or text.type == "strong")]


def write(paragraph: Any, text: Node | str, size: float, shade: str = NAVY) -> None:
    for words, is_code, is_bold in runs_of(text):
        run = paragraph.add_run()
        run.text, run.font.size, run.font.color.rgb = printable(words), Pt(size), colour(shade)
        run.font.name, run.font.bold = MONO if is_code else None, is_bold or None


def width_of(text: Node | str) -> float:
    """An estimate on the safe side, in inches for each point of the font's size."""
    return sum(len(words) * (0.62 if code else 0.52) for words, code, _ in runs_of(text)) / 72


def longest_word(text: Node | str) -> float:
    return (
        max((len(word) for run in runs_of(text) for word in run[0].split()), default=1) * 0.62 / 72
    )


def inches_of(text: Node | str, size: float, width: float = WIDTH - 0.8) -> float:
    """The height of a paragraph."""
    return (max(1, math.ceil(width_of(text) * size / width)) * 1.2 + 0.5) * size / 72


def paragraphs(frame: Any, count: int) -> list[Any]:
    return [frame.paragraphs[0], *(frame.add_paragraph() for _ in range(count - 1))]


class Deck:
    def __init__(self, foot: str) -> None:
        self.foot = foot
        self.file: Any = Presentation()
        self.file.slide_width, self.file.slide_height = Inches(13.333), Inches(7.5)
        master = self.file.slide_master
        cover = self.file.slide_layouts[COVER]
        places = area(0.35, 0.9), area(TOP, HEIGHT), area(1.6, 2.7), area(4.5, 1.6)
        holders = [*list(master.placeholders)[:2], *list(cover.placeholders)[:2]]
        for holder, place in zip(holders, places, strict=True):
            holder.left, holder.top, holder.width, holder.height = place
        paint(cover.background.fill, NAVY)
        title = master.element.find(f".//{qn('p:titleStyle')}/{qn('a:lvl1pPr')}")
        title.set("algn", "l")
        title.find(qn("a:defRPr")).attrib.update({"sz": "2800", "b": "1"})
        for font in master.element.iter(qn("a:latin")):
            font.set("typeface", SANS)

    def slide(self, layout: int, title: str, notes: Sequence[str], label: Label | None) -> Any:
        slide = self.file.slides.add_slide(self.file.slide_layouts[layout])
        write(
            slide.shapes.title.text_frame.paragraphs[0], title, 28 if len(title) < 55 else 22, GREEN
        )
        words, shade = label or (self.foot, QUIET)
        self.note(slide, area(6.95, 0.4), words, 14 if label else 11, shade)
        if notes:
            slide.notes_slide.notes_text_frame.text = printable("\n\n".join(notes))
        return slide

    def note(self, slide: Any, place: Area, text: Node | str, size: float, shade: str) -> None:
        frame = slide.shapes.add_textbox(*place).text_frame
        frame.word_wrap = True
        frame.paragraphs[0].font.name = SANS
        write(frame.paragraphs[0], text, size, shade)

    def cover(self, title: str, lines: list[str], notes: Sequence[str]) -> None:
        slide = self.file.slides.add_slide(self.file.slide_layouts[COVER])
        slide.shapes.title.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
        write(slide.shapes.title.text_frame.paragraphs[0], title, 42, "#ffffff")
        below = paragraphs(slide.placeholders[1].text_frame, len(lines))
        for paragraph, line in zip(below, lines, strict=True):
            paragraph.alignment = PP_ALIGN.LEFT
            write(paragraph, line, 20, "#7fe0bd")
        slide.notes_slide.notes_text_frame.text = printable("\n\n".join(notes))
        self.file.core_properties.title = printable(title)[:255]
        self.file.core_properties.last_modified_by = self.file.core_properties.author = "synclab"

    def text(
        self, title: str, lines: list[Line], notes: Sequence[str], label: Label | None = None
    ) -> None:
        """What does not fit goes on to further slides."""

        def fits(some: list[Line], size: float) -> bool:
            return sum(inches_of(text, size) for _, text in some) <= HEIGHT

        count = max(n for n in range(1, len(lines) + 1) if n == 1 or fits(lines[:n], 20))
        largest = 32 if len(lines) == 1 else 24
        size = next((size for size in (largest, 24, 22) if fits(lines[:count], size)), 20)
        frame = self.slide(WITH_TEXT, title, notes, label).placeholders[1].text_frame
        for paragraph, (depth, text) in zip(paragraphs(frame, count), lines, strict=False):
            paragraph.level, paragraph.space_before = max(depth, 0), Pt(size / 2)
            if depth < 0 or len(lines) == 1:
                settings = paragraph._p.get_or_add_pPr()
                settings.attrib.update({"marL": "0", "indent": "0"})
                settings.append(settings.makeelement(qn("a:buNone"), {}))
            write(paragraph, text, size)
        if lines[count:]:
            self.text(title, lines[count:], notes, label)

    def question(self, title: str, lines: list[Line], answer: Sequence[str]) -> None:
        self.text(title, lines or [(-1, "")], answer)
        slide = self.file.slides[-1]
        paint(slide.background.fill, MINT)
        slide.placeholders[1].text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        slide.placeholders[1].text_frame.margin_bottom = Inches(0.6 * (len(lines) == 1))

    def led_in(
        self, title: str, lead: Node | None, notes: Sequence[str], label: Label | None
    ) -> tuple[Any, float]:
        """A slide that opens with a paragraph, and the inches that this takes."""
        slide = self.slide(TITLE_ONLY, title, notes, label)
        if lead is None or (used := inches_of(lead, 20) + 0.15) > 1.7:
            return slide, 0
        self.note(slide, area(TOP, used), lead, 20, NAVY)
        return slide, used

    def code(
        self, title: str, lead: Node | None, code: Node, notes: Sequence[str], label: Label | None
    ) -> None:
        slide, used = self.led_in(title, lead, notes, label)
        text = code.content.rstrip().expandtabs()
        if code.info == "sh":  # A comment goes above its command, so that both can be larger.
            text = re.sub(r"(?m)^(\S.*?)  +(# .*)", r"\2\n\1", text)
        lines = text.split("\n")
        by_width = (WIDTH - 0.5) * 72 / 0.61 / max(1, *map(len, lines))
        size = max(6, int(min(24, by_width, (HEIGHT - used - 0.3) * 72 / 1.2 / len(lines))))
        box = slide.shapes.add_textbox(*area(TOP + used, len(lines) * size * 1.2 / 72 + 0.3))
        paint(box.fill, PANEL)
        box.text_frame.word_wrap, box.text_frame.vertical_anchor = True, MSO_ANCHOR.MIDDLE
        shades = {"+": GREEN, "-": "#b03a00"} if code.info == "diff" else {"#": QUIET}
        for paragraph, line in zip(paragraphs(box.text_frame, len(lines)), lines, strict=True):
            write(paragraph, line or " ", size, shades.get(line[:1], NAVY))
            paragraph.runs[0].font.name, paragraph.runs[0].font.bold = (
                MONO,
                line[:1] in shades.keys() - {"#"},
            )

    def table(
        self, title: str, lead: Node | None, table: Node, notes: Sequence[str], label: Label | None
    ) -> None:
        slide, used = self.led_in(title, lead, notes, label)
        rows = [row.children for part in table.children for row in part.children]
        columns = list(zip(*rows, strict=True))
        # In inches for each point of the font's size: the longest word, and what more it could use.
        least = [max(map(longest_word, column)) for column in columns]
        wanted = [min(0.5, max(map(width_of, column))) for column in columns]

        def widths_at(size: float) -> list[float]:
            spare = max(0, WIDTH - size * sum(least) - 0.3 * len(columns))
            pairs = zip(least, wanted, strict=True)
            return [size * one + 0.3 + spare * more / (sum(wanted) or 1) for one, more in pairs]

        def heights(size: float) -> list[float]:
            cells = (zip(row, widths_at(size), strict=True) for row in rows)
            return [max(inches_of(one, size, w - 0.25) for one, w in row) + 0.05 for row in cells]

        def fits(size: float) -> bool:
            return sum(heights(size)) <= HEIGHT - used and sum(widths_at(size)) < WIDTH + 0.01

        size = next(filter(fits, range(22, 8, -1)), 8)
        widths = widths_at(size)
        place = area(TOP + used, sum(heights(size)))
        grid = slide.shapes.add_table(len(rows), len(widths), *place).table
        for column, width in zip(grid.columns, widths, strict=True):
            column.width = Inches(width)
        for index, (row, height) in enumerate(zip(rows, heights(size), strict=True)):
            grid.rows[index].height = Inches(height)
            for cell, text in zip(grid.rows[index].cells, row, strict=True):
                paint(cell.fill, NAVY if not index else PANEL if index % 2 else "#ffffff")
                cell.vertical_anchor = MSO_ANCHOR.MIDDLE
                cell.text_frame.paragraphs[0].font.name = SANS
                write(cell.text_frame.paragraphs[0], text, size, NAVY if index else "#ffffff")

    def picture(
        self, title: str, file: Path, alt: str, notes: Sequence[str], label: Label | None
    ) -> None:
        slide = self.slide(TITLE_ONLY, title, notes, label)
        if file.suffix == ".svg":
            self.note(slide, area(6.25, 0.65), alt, 16, QUIET)
            shape = slide.shapes.add_group_shape()
            try:
                draw_diagram(file, shape.shapes, area(TOP - 0.1, HEIGHT - 0.55))
            except (ValueError, KeyError, SyntaxError) as error:
                shape.element.getparent().remove(shape.element)
                say(
                    f"{file.name} is left out of the slides: {error}. See docs/pages.md.",
                    error=True,
                )
        else:
            with Image.open(file) as image:
                scale = min(WIDTH / image.width, (HEIGHT + 0.2) / image.height)
                width = image.width * scale
            corner = Inches(LEFT + (WIDTH - width) / 2), Inches(TOP - 0.15)
            shape = slide.shapes.add_picture(str(file), *corner, Inches(width))
        shape.element.find(f".//{qn('p:cNvPr')}").set("descr", printable(alt))
