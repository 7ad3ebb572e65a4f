"""Changes to preprocessed text. They keep every line break, so each token stays on its line."""

import re

from synclab.gpuless.tokens import Tokens

QUALIFIER = re.compile(r"__(device|host)__\b")


class Edits:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = Tokens(text)
        self.replaced: dict[int, str] = {}
        self.inserted: list[tuple[int, int, str]] = []

    def replace(self, index: int, text: str) -> None:
        self.replaced[index] = text

    def erase(self, first: int, end: int) -> None:
        for index in range(first, end):
            self.replace(index, "\n" * self.tokens[index].text.count("\n"))

    def before(self, index: int, text: str) -> None:
        self.inserted.append((self.tokens[index].start, self.tokens[index].start, text))

    def after(self, index: int, text: str) -> None:
        self.inserted.append((self.tokens[index].end, self.tokens[index].end, text))

    def applied(self) -> str:
        edits = list(self.inserted)
        for index, text in self.replaced.items():
            token = self.tokens[index]
            edits.append((token.start, token.end, text.ljust(len(token.text))))
        for span in self.tokens.system:
            edits += [(*found.span(), "") for found in QUALIFIER.finditer(self.text, *span)]
        pieces, done = [], 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            pieces += [self.text[done:start], text]
            done = end
        return re.sub(r"\n#include.*", "\n", "".join([*pieces, self.text[done:]]))
