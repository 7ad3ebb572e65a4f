"""Lays out the calls and the queued work by what waited for what. A step is no length of time."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import wrap

from synclab.templating import write_index
from synclab.try_.outcome import Call, Outcome, QueuedWork
from synclab.try_.screen import wait_text
from synclab.try_.verdict import Verdict

LETTERS = 34  # Of a line in a box.


@dataclass
class Box:
    lane: str
    begin: int
    end: int
    kind: str  # call, wait, kernel, work or marker
    name: str
    place: str
    note: str = ""
    problems: list[int] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        found = f"Problem {', '.join(map(str, self.problems))}" if self.problems else ""
        return [Path(self.place).name[-LETTERS:], *wrap(self.note or found, LETTERS)]


@dataclass
class Timeline:
    boxes: list[Box] = field(default_factory=list)
    arrows: list[tuple[Box, Box]] = field(default_factory=list)  # The second waits for the first.
    work: dict[int, Box] = field(default_factory=dict)  # By serial number.
    free_at: dict[str, int] = field(default_factory=lambda: defaultdict(int))

    @property
    def lanes(self) -> list[str]:
        lanes = dict.fromkeys(box.lane for box in self.boxes)
        return sorted(lanes, key=lambda lane: "host" not in lane)

    def place(self, box: Box) -> Box:
        self.boxes.append(box)
        self.free_at[box.lane] = box.end
        return box

    def known(self, serials: list[int]) -> list[Box]:
        return [self.work[serial] for serial in serials if serial in self.work]

    def add_work(self, work: QueuedWork, earliest: int) -> None:
        after = self.known(work.after)
        begin = max(earliest, self.free_at[work.lane], *(box.end for box in after))
        marker = any(word in work.name for word in ("Event", "Empty", "Child", "Launch", "graph"))
        kind, steps = ("kernel", 3) if work.is_kernel else ("marker", 1) if marker else ("work", 2)
        box = Box(work.lane, begin, begin + steps, kind, work.name, work.place)
        self.work[work.serial] = self.place(box)
        for earlier in after:
            told = any(one is earlier and other.lane == box.lane for one, other in self.arrows)
            if earlier.lane != box.lane and not told:
                self.arrows.append((earlier, box))

    def add_call(self, call: Call) -> None:
        begin = self.free_at[call.lane]
        earlier = max((box.end for box in self.known(call.awaited)), default=begin)
        for work in call.queued:
            self.add_work(work, max(begin, earlier))
        name = call.name
        if name == "the launch" and call.queued:
            name = f"{call.queued[0].name}<<<>>>"
        box = Box(call.lane, begin, begin + 1, "call", name, call.place)
        if awaited := self.known(call.awaited):
            box.kind, box.note = "wait", wait_text(call)
            box.end = max(begin + 1 + len(box.lines) // 2, *(work.end for work in awaited))
            self.arrows += [(work, box) for work in awaited]
        self.place(box)


def lay_out(outcome: Outcome) -> Timeline:
    timeline = Timeline()
    for call in outcome.calls:
        timeline.add_call(call)
    for number, problem in enumerate(outcome.problems, 1):
        for box in timeline.known(list(set(problem.serials))):
            box.problems.append(number)
    return timeline


def write_page(outcome: Outcome, verdict: Verdict, name: str, out: Path) -> Path:
    values = {"name": name, "outcome": outcome, "verdict": verdict, "warnings": []}
    return write_index("try.html", out, {}, values | {"timeline": lay_out(outcome)})
