"""The body of one page: a Markdown file, filled with a run's figures and numbers."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from markupsafe import Markup

from synclab.lessons import blocks
from synclab.lessons.document import (
    MEASURED,
    PREDICT,
    Block,
    Fold,
    Item,
    Node,
    Picture,
    Question,
    Section,
    figure_name,
    is_a,
    parse,
    plain,
    predictions_in,
    sections_of,
)
from synclab.lessons.links import Links
from synclab.lessons.markup import computed_html, highlighted, html_of
from synclab.lessons.path import text_of
from synclab.lessons.readings import Readings, lab_of_figure, lab_of_summary
from synclab.lessons.steps import current_record
from synclab.paths import ROOT

NOTHING = Markup()


@dataclass
class Page:
    file: Path
    links: Links
    readings: Readings
    parts: Any  # The macros of templates/course_parts.html.
    sections: list[Section] = field(init=False)
    shown: set[str] = field(default_factory=set)  # The names of its figures so far.

    def __post_init__(self) -> None:
        self.sections = sections_of(self.file)

    def body(self, lab: str = "") -> Markup:
        """The lab's figures and summaries that its lesson leaves out follow what it measured."""
        html = list(map(self.section, self.sections))
        names = (name for name in self.readings.sheets if lab and lab_of_figure(name) == lab)
        more = [self.figure(name, NOTHING) for name in names if name not in self.shown]
        if lab and not self.summaries() and (text := self.readings.summary(lab)):
            more.insert(0, self.compared(lab, computed_html(text), NOTHING))
        if more:
            anchors = [section.anchor for section in self.sections]
            last = anchors.index(MEASURED) if MEASURED in anchors else -1
            html[last] += self.parts.fold(f"More from {self.readings.whose}", NOTHING.join(more))
        return NOTHING.join(html)

    def section(self, section: Section) -> Markup:
        html = self.parts.heading(section) if section.title else NOTHING
        if section.anchor == MEASURED and not self.readings.is_the_recording:
            for is_prose, items in groupby(section.items, lambda one: isinstance(one, Node | Fold)):
                inner = self.html(list(items))
                html += self.parts.about_the_recording(inner) if is_prose else inner
            return Markup(html)
        for item in section.items:
            if section.anchor == PREDICT and isinstance(item, Node) and is_a(item, "ordered_list"):
                html += self.parts.predictions(list(map(self.prediction, predictions_in(item))))
                continue
            if isinstance(item, Node) and is_a(item, "bullet_list") and not section.title:
                item.attrs.update({"class": "opening"} if "Takes:" in plain(item) else {})
            html += self.item(item)
        return Markup(html)

    def html(self, items: list[Item]) -> Markup:
        return NOTHING.join(map(self.item, items))

    def item(self, item: Item) -> Markup:
        if isinstance(item, Fold):
            return Markup(self.parts.fold(item.title, self.html(item.items)))
        if isinstance(item, Picture):
            return self.picture(item)
        if isinstance(item, Block):
            return self.block(item)
        return html_of(item, self.links.resolve)

    def compared(self, lab: str, ours: Markup, recorded: Markup) -> Markup:
        """Either may be empty."""
        if self.readings.is_the_recording:
            ours, recorded = ours or recorded, NOTHING
        if lab and lab not in self.readings.run.labs and not (ours or recorded):
            return NOTHING  # The top of the page says that the lab was not measured.
        return Markup(self.parts.compared(self.readings, lab, ours, recorded))

    def picture(self, picture: Picture) -> Markup:
        address = self.links.address(picture.target)
        image = self.parts.image(address, picture.alt) if address else NOTHING
        if lab_of_figure(name := figure_name(picture.target)):
            return self.figure(name, image)
        return Markup(self.parts.diagram(image, picture.alt))

    def figure(self, name: str, recorded: Markup) -> Markup:
        self.shown.add(name)
        sheet = self.readings.sheets.get(name)
        ours = self.parts.image(self.links.to_figure(name), sheet.alt) if sheet else NOTHING
        return self.compared(lab_of_figure(name), ours, recorded)

    def block(self, block: Block) -> Markup:
        if block.kind == "steps" and (record := current_record(block.words)):
            lines = highlighted(text_of(ROOT / block.words), "cpp")
            return Markup(self.parts.stepper(block.words, lines, record))
        if fill := blocks.FROM_SOURCE.get(block.kind):
            with suppress(*blocks.CANNOT_FILL):
                return self.html(parse(fill(block.words, self.file)))
            return self.html(block.items)
        recorded = self.html(block.items) if block.is_recorded else NOTHING
        if block.kind == "claims":
            ours = parse(blocks.claims(block.words, self.file, self.readings.verdicts))
            return self.compared("", self.html(ours), recorded)
        if (
            block.kind == "summary"
            and " " not in block.words
            and (lab := lab_of_summary(block.words))
        ):
            return self.compared(lab, computed_html(self.readings.summary(block.words)), recorded)
        return Markup(self.parts.recorded_elsewhere(recorded))

    def summaries(self) -> list[Block]:
        items = (item for section in self.sections for item in section.items)
        return [item for item in items if isinstance(item, Block) and item.kind == "summary"]

    def prediction(self, question: Question) -> dict[str, Markup]:
        answer = self.html(question.answer)
        for target in question.links if question.answer else [f"#{MEASURED}"]:
            if name := figure_name(target):
                answer += self.picture(Picture(target, f"The recorded H100's figure {name}"))
            elif target == f"#{MEASURED}":
                answer += NOTHING.join(map(self.block, self.summaries()))
        return {"asked": self.html(question.asked), "answer": answer}
