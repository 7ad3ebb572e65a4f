"""The tokens of the user's own files, within the preprocessor's output."""

import re
from dataclasses import dataclass

from synclab.gpuless.lexer import is_directive, lex

# GCC's line marker. Flag 3 is for a system header, as CUDA's and the dialect's are.
MARKER = re.compile(r'^# (\d+) "((?:[^"\\\n]|\\.)*)"([ \d]*)\n', re.MULTILINE)
CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass
class Token:
    text: str
    start: int = 0
    place: str = ""  # file:line
    partner: int = -1  # The index of the matching bracket.
    opener: int = -1  # The index of the innermost bracket that is open.

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Tokens:
    """An index that is out of range gives an empty token."""

    def __init__(self, text: str) -> None:
        self.all: list[Token] = []
        self.directives: list[Token] = []
        self.system: list[tuple[int, int]] = []  # The spans of all other text.
        markers = list(MARKER.finditer(text))
        ends = [marker.start() for marker in markers[1:]] + [len(text)]
        for marker, end in zip(markers, ends, strict=False):
            if "3" in marker[3]:
                self.system.append((marker.end(), end))
            else:
                self.add(text, marker, end)
        self.match_brackets()

    def add(self, text: str, marker: re.Match[str], end: int) -> None:
        file, line, counted = re.sub(r"\\(.)", r"\1", marker[2]), int(marker[1]), marker.end()
        for found in lex(text, (marker.end(), end)):
            line += text.count("\n", counted, found.start())
            counted = found.start()
            kept = self.directives if is_directive(found[0]) else self.all
            kept.append(Token(found[0], found.start(), f"{file}:{line}"))

    def match_brackets(self) -> None:
        unclosed: list[int] = []
        for index, token in enumerate(self.all):
            token.opener = unclosed[-1] if unclosed else -1
            if token.text in CLOSERS:
                unclosed.append(index)
            elif token.text == CLOSERS.get(self.within(index)):
                token.partner = unclosed.pop()
                self[token.partner].partner = index

    def __getitem__(self, index: int) -> Token:
        return self.all[index] if 0 <= index < len(self.all) else Token("")

    def spell(self, index: int, *texts: str) -> bool:
        return all(self[index + ahead].text == text for ahead, text in enumerate(texts))

    def text(self, first: int, end: int) -> str:
        """These tokens, on one line."""
        spaced = (
            " " * (self[at - 1].end < self[at].start) + self[at].text for at in range(first, end)
        )
        return "".join(spaced).strip()

    def within(self, index: int) -> str:
        return self[self[index].opener].text

    def statement(self, index: int) -> int:
        """The first token after the last semicolon or brace."""
        while self[index - 1].text not in (";", "{", "}", ""):
            index -= 1
        return index

    def after(self, index: int) -> int:
        """The next token, or the one after the bracket that this opens."""
        return max(index, self[index].partner) + 1

    def seek(self, index: int, *texts: str) -> int:
        """The first of these from `index` on, outside any brackets that open on the way."""
        while self[index].text not in (*texts, ""):
            index = self.after(index)
        return index
