"""A lesson as a deck. What can be shown gets a slide, and the prose goes to the notes."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from synclab.catalog import table
from synclab.files import atomic_write
from synclab.lessons.blocks import literal
from synclab.lessons.deck import GREEN, RECORDED, YOURS, Deck, Label, Line
from synclab.lessons.document import (
    COMPUTED,
    MEASURED,
    PREDICT,
    Block,
    Fold,
    Item,
    Node,
    Picture,
    Section,
    figure_name,
    file_at,
    is_a,
    parse,
    plain,
    predictions_in,
    prose_of,
    sections_of,
)
from synclab.lessons.path import Lesson, lessons, text_of
from synclab.lessons.readings import RECORDED_H100, Readings, lab_of_figure, lab_of_summary
from synclab.lessons.steps import current_record
from synclab.paths import ROOT

STEPS_ON_A_SLIDE, SENTENCES_ON_A_SLIDE = 6, 8
LISTS = "bullet_list", "ordered_list"


def lines_of(items: list[Item], depth: int = -1) -> Iterator[Line]:
    for item in items:
        if isinstance(item, Node) and item.type == "paragraph":
            yield depth, item
        elif isinstance(item, Node) and item.type in LISTS:
            for entry in item.children:
                yield from lines_of(list(entry.children), depth + 1)


def notes_of(items: list[Item]) -> list[str]:
    return prose_of([text for _, text in lines_of(items) if isinstance(text, Node)])


def subsections(section: Section) -> list[Section]:
    """Each has its own title, and the anchor of the whole."""
    found = [Section(section.title, section.anchor)]
    for item in section.items:
        if isinstance(item, Node) and item.type == "heading":
            found.append(Section(plain(item), section.anchor))
        else:
            found[-1].items.append(item)
    return found


@dataclass
class Slides:
    lesson: Lesson
    readings: Readings
    out: Path  # The report's folder, which holds the run's figures.
    deck: Deck

    def label(self, lab: str, is_measured: bool) -> Label:
        if self.readings.is_the_recording:
            return RECORDED_H100, RECORDED
        if not is_measured:
            return f"{RECORDED_H100}. {self.readings.why_absent(lab)}", RECORDED
        words = f"{self.readings.label.replace('Your run:', 'Measured on')}. "
        return words + self.readings.spoiled(lab), RECORDED if self.readings.run.recorded else YOURS

    def picture(self, title: str, picture: Picture, notes: list[str]) -> None:
        file, alt, label = file_at(picture.target, self.lesson.file), picture.alt, None
        if lab := lab_of_figure(name := figure_name(picture.target)):
            label = self.label(lab, name in self.readings.sheets)
            if sheet := self.readings.sheets.get(name):
                file, alt = self.out / f"figures/{name}.png", sheet.alt
        if file.is_file() and file.suffix in (".svg", ".png", ".jpg", ".jpeg", ".gif"):
            self.deck.picture(title, file, alt, notes, label)

    def block(self, title: str, lead: list[Item], block: Block, notes: list[str]) -> None:
        if block.kind == "summary":
            ours = self.readings.summary(block.words)
            label = self.label(lab_of_summary(block.words), bool(ours))
            if ours or block.is_recorded:
                self.show(title, parse(ours, COMPUTED) if ours else block.items, notes, label, True)
        elif block.kind in ("code", "next"):
            self.show(title, [*lead, *block.items], notes, None)
        elif block.kind == "steps":
            self.steps(block.words, notes)
        else:
            self.show(title, block.items, notes, ("Recorded by the project", RECORDED))

    def steps(self, source: str, notes: list[str]) -> None:
        if not (record := current_record(source)):
            return
        lines = ["", *text_of(ROOT / source).splitlines()]
        quoted = (lines[step["line"]].partition("//")[0].strip() for step in record["steps"])
        rows = [
            [code and f"`` {code} ``", literal(step["says"])]
            for code, step in zip(quoted, record["steps"], strict=True)
        ]
        count = math.ceil(len(rows) / math.ceil(len(rows) / STEPS_ON_A_SLIDE))
        label = f"The order in {source}, as synclab try recorded it with no GPU", GREEN
        for at in range(0, len(rows), count):
            steps = table(["The host runs", "What happens"], rows[at : at + count])
            self.show("Step by step", parse(steps), notes, label)

    def show(
        self,
        title: str,
        items: list[Item],
        notes: list[str],
        label: Label | None,
        with_prose: bool = False,
    ) -> None:
        """A paragraph leads in the code or table after it, or asks what a fold after it answers."""
        prose: list[Item] = []
        for item in items:
            lead = prose[-1] if prose and isinstance(prose[-1], Node) else None
            if isinstance(item, Picture):
                self.picture(title, item, notes)
            elif isinstance(item, Block):
                self.block(title, prose[-1:], item, notes)
            elif isinstance(item, Fold):
                if lead:
                    self.deck.question(title, [(-1, lead)], [item.title, *prose_of(item.items)])
            elif item.type in ("fence", "table"):
                draw = self.deck.code if item.type == "fence" else self.deck.table
                draw(title, lead, item, notes, label)
                prose = prose[:-1]
            elif item.type in LISTS:
                opening = [lead] if lead and plain(lead).endswith(":") else []
                self.deck.text(title, list(lines_of([*opening, item])), notes, label)
            if is_a(item, "paragraph"):
                prose.append(item)
            elif not with_prose:
                prose = []
        if with_prose and prose:
            self.deck.text(title, list(lines_of(prose, 0)), notes, label)

    def section(self, section: Section) -> None:
        before, notes, label = len(self.deck.file.slides), notes_of(section.items), None
        if section.anchor == MEASURED:
            notes, label = notes and ["About the recorded H100:", *notes], (RECORDED_H100, RECORDED)
        numbered = [i for i in section.items if isinstance(i, Node) and is_a(i, "ordered_list")]
        if section.anchor == PREDICT and numbered:
            questions = [question for one in numbered for question in predictions_in(one)]
            for number, question in enumerate(questions, 1):
                answer = ["Answer", *prose_of(question.answer)] if question.answer else []
                title = f"{section.title} ({number} of {len(questions)})"
                self.deck.question(title, list(lines_of(question.asked)), answer)
            return
        self.show(section.title, section.items, notes, label)
        if len(self.deck.file.slides) > before or not notes:
            return
        if section.anchor == MEASURED and self.lesson.name not in self.readings.run.labs:
            self.deck.text(section.title, [(0, self.readings.why_absent(self.lesson.name))], notes)
            return
        # Prose alone gives a bullet for each sentence. Long prose gives each paragraph's first.
        paragraphs = [re.split(r"(?<=[.?]) ", text) for text in notes_of(section.items)]
        kept = 1 if sum(map(len, paragraphs)) > SENTENCES_ON_A_SLIDE else None
        lines = [(0, sentence) for sentences in paragraphs for sentence in sentences[:kept]]
        self.deck.text(section.title, list(lines), notes, label)

    def fill(self) -> None:
        opening, *sections = sections_of(self.lesson.file)
        goals = [item for item in opening.items if is_a(item, *LISTS)][:1]
        rest = [item for item in opening.items if item not in goals]
        lines = [self.deck.foot, self.readings.run.caption_of(self.lesson.name)]
        is_measured = self.lesson.name in self.readings.run.labs
        self.deck.cover(self.lesson.title, lines[: 1 + is_measured], notes_of(rest))
        self.show("Goals", goals, [], None)
        self.show("Background", rest, notes_of(rest), None)
        for section in sections:
            for part in subsections(section):
                self.section(part)


def write_decks(readings: Readings, out: Path) -> None:
    for lesson in lessons():
        foot = "A side trip" if lesson.is_side_trip else f"Lesson {lesson.key}"
        deck = Deck(f"synclab · {foot}")
        Slides(lesson, readings, out, deck).fill()
        with atomic_write(out / lesson.deck) as draft:
            deck.file.save(str(draft))
