"""Finds the `CHECK(name) { ... }` blocks in the text of a check.cpp."""

import re

from synclab.errors import BadInput

NOT_CODE = re.compile(
    r"""//(?:\\\r?\n|[^\n])*
      | /\*.*?\*/
      | R"(\w*)\(.*?\)\1"
      | "(?:\\.|[^"\\\n])*"
      | \b\d(?:'?\w)*  # A number, since 1'000 opens no character.
      | '(?:\\.|[^'\\\n])*'
      | ^[ \t]*\#[ \t]*if[ \t]+0\b.*?^[ \t]*\#[ \t]*(?:endif|else)
      | ^[ \t]*\#(?:\\\r?\n|[^\n])*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
COMMENTS_ABOVE = re.compile(
    r"(?:^[ \t]*(?://[^\n]*|/\*(?:(?!\*/).)*\*/[ \t\r]*)\n)*[ \t]*\Z", re.M | re.S
)
REST_OF_LINE = re.compile(r"[ \t;]*(//[^\n]*)?(\r?\n)*")


def blocks_in(text: str) -> dict[str, slice]:
    """Where each block lies, with the comments right above it and the rest of its last line."""
    code = NOT_CODE.sub(lambda found: " " * len(found[0]), text)
    blocks = {}
    for head in re.finditer(r"\bCHECK\s*\(\s*(\w+)\s*\)\s*(?=\{)", code):
        depth = 0
        for brace in re.compile("[{}]").finditer(code, head.end()):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                break
        if depth:
            raise BadInput(f"the braces of CHECK({head[1]}) do not close.")
        above = COMMENTS_ABOVE.search(text, 0, head.start())
        after = REST_OF_LINE.match(text, brace.end())
        blocks[head[1]] = slice((above or head).start(), (after or brace).end())
    return blocks


def without_blocks(text: str, names: list[str]) -> str:
    for name in names:
        block = blocks_in(text)[name]
        text = text[: block.start] + text[block.stop :]
    return text
