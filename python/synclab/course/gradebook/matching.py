"""Finds each submission's sender on the roster: one person, a group's members, or nobody."""

import re
from collections import defaultdict
from dataclasses import dataclass

from synclab.course.gradebook.roster import Person, Roster
from synclab.course.submissions.file_names import CANVAS, MOODLE, Sender, folded

GROUP_WORD = re.compile(r"^(?:gruppe|groupe?|grupo|team|equip[eo])")


@dataclass(frozen=True)
class Match:
    people: list[Person]
    weakness: int = 0  # Of the evidence.
    is_group: bool = False
    is_sure: bool = False  # If not, `people` are who it could be.


def is_name_of(name: str, person: Person) -> bool:
    """Whether an export's name is theirs, perhaps less the letters that ASCII lacks."""
    plain = Person(person.name.encode("ascii", "ignore").decode())
    return folded(name) in {"", *person.spellings(), *plain.spellings()}


def resembles(name: str, person: Person) -> bool:
    """Whether an export's name has anything of theirs. A group's name has not."""
    text = folded(name)
    if GROUP_WORD.match(text):
        return text in person.spellings()
    words = [word for word in map(folded, re.split(r"[\s,-]+", person.name)) if len(word) > 1]
    at_an_end = text.startswith(tuple(words)) or text.endswith(tuple(words))
    inside = any(len(word) > 3 and word in text for word in words)
    return not text or text in person.spellings() or at_an_end or inside


def group_key(name: str) -> str:
    return GROUP_WORD.sub("", folded(name))


class RosterIndex:
    def __init__(self, roster: Roster) -> None:
        self.anonymous = folded(roster.participant)
        self.index: dict[tuple[str, str], list[Person]] = defaultdict(list)
        for person in roster.people:
            keys = {("name", spelling) for spelling in person.spellings()}
            keys |= {(CANVAS, person.canvas_id), (MOODLE, person.moodle_id)}
            keys |= {("id", number.lstrip("0")) for number in (person.canvas_id, person.number)}
            keys |= {("group", group_key(g)) for g in (person.group, *person.group.split(","))}
            for key in keys | {("folder", folded(person.folder))}:
                if key[1]:
                    self.index[key].append(person)
        self.has_canvas_ids = any(person.canvas_id for person in roster.people)

    def find(self, kind: str, key: str) -> list[Person]:
        return self.index.get((kind, key), [])

    def by_system_id(self, sender: Sender) -> list[Person]:
        """Moodle's number may be a group's or another assignment's, so the name must agree."""
        people = self.find(sender.system, sender.id)
        name = folded(sender.name)
        if self.find("group", group_key(name)):
            return [person for person in people if name in person.spellings()]
        if sender.system == CANVAS or sender.is_anonymous or name == self.anonymous:
            return people
        is_anothers = bool(self.find("name", name))
        return [
            person
            for person in people
            if name in person.spellings()
            or (all(folded(word) in name for word in person.name.split()) and not is_anothers)
        ]

    def candidates(self, student: str, sender: Sender) -> Match:
        named = self.find("folder", folded(student))
        members = self.find("group", group_key(sender.name))
        # Moodle's number is then the group's, even if the group is named after a person.
        tries = [named, members if sender.system == MOODLE else [], self.by_system_id(sender)]
        numbers = [] if sender.system else re.findall(r"\d{3,}|^\d+$", sender.name)
        by_id = [person for number in numbers for person in self.find("id", number.lstrip("0"))]
        if sender.system == CANVAS:  # A plain roster's ids may be the institution's.
            by_id = [p for p in self.find("id", sender.id) if resembles(sender.name, p)]
        if sender.system == CANVAS and self.has_canvas_ids:
            tries.append(members)
        else:
            letters = re.sub(r"\d", "", sender.name)
            tries += [self.find("name", folded(sender.name)), members]
            tries += [list(dict.fromkeys(by_id)), self.find("name", folded(letters))]
        weakness, found = next(((at, each) for at, each in enumerate(tries) if each), (0, []))
        if found and (found is members or (found is named and len(named) > 1)):
            return Match(found, 2 * weakness, is_group=True)
        by_id = [person for person in found if person in by_id]
        by_section = [p for p in found if p.section and folded(p.section) == folded(sender.section)]
        return Match(by_id or by_section or found, 2 * weakness + (not (by_id or by_section)))


def match_senders(roster: Roster, senders: dict[str, Sender]) -> dict[str, Match]:
    """Returns a match for each student. Someone whom two of them could be goes to the likelier."""
    index = RosterIndex(roster)
    found = {student: index.candidates(student, sender) for student, sender in senders.items()}
    claims: dict[Person, list[int]] = defaultdict(list)
    for match in found.values():
        for person in match.people if match.is_group or len(match.people) == 1 else ():
            claims[person].append(match.weakness)

    def settled(match: Match) -> Match:
        if not match.is_group and len(match.people) > 1:
            return match
        own = [p for p in match.people if sum(rival <= match.weakness for rival in claims[p]) == 1]
        return Match(own, match.weakness, match.is_group, is_sure=True) if own else match

    return {student: settled(match) for student, match in found.items()}
