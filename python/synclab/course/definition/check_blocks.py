"""Finds the `CHECK(name) { ... }` blocks in the text of a check.cpp."""

import re

from synclab.errors import BadInput
from synclab.gpuless.lexer import is_directive, lex

COMMENTS_ABOVE = re.compile(
    r"(?:^[ \t]*(?://[^\n]*|/\*(?:(?!\*/).)*\*/[ \t\r]*)\n)*[ \t]*\Z", re.M | re.S
)
REST_OF_LINE = re.compile(r"[ \t;]*(//[^\n]*)?(\r?\n)*")


def code_in(text: str) -> list[re.Match[str]]:
    """The tokens, without the directives and what `#if 0` leaves out."""
    code, skipped = [], 0  # How many conditionals are open, from `#if 0` on.
    for token in lex(text):
        if not is_directive(token[0]):
            code += [] if skipped else [token]
        elif re.match(r"\s*#\s*if" if skipped else r"\s*#\s*if\s+0\b", token[0]):
            skipped += 1
        elif skipped and re.match(
            r"\s*#\s*(endif|el)" if skipped == 1 else r"\s*#\s*endif", token[0]
        ):
            skipped -= 1
    return code


def blocks_in(text: str) -> dict[str, slice]:
    """Where each block lies, with the comments right above it and the rest of its last line."""
    code = code_in(text)
    words = [token[0] for token in code]
    blocks = {}
    for at, head in enumerate(code):
        if words[at : at + 2] != ["CHECK", "("] or words[at + 3 : at + 5] != [")", "{"]:
            continue
        name, depth = words[at + 2], 0
        for brace in code[at + 4 :]:
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                break
        if depth:
            raise BadInput(f"the braces of CHECK({name}) do not close.")
        above = COMMENTS_ABOVE.search(text, 0, head.start())
        after = REST_OF_LINE.match(text, brace.end())
        blocks[name] = slice((above or head).start(), (after or brace).end())
    return blocks


def without_blocks(text: str, names: list[str]) -> str:
    for name in names:
        block = blocks_in(text)[name]
        text = text[: block.start] + text[block.stop :]
    return text
