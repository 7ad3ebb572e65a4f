"""Splits C++ text into tokens, for the rewriter, the CHECK blocks and the comparison of answers."""

import re
from collections.abc import Iterator

BLOCK_COMMENT = r"/\*.*?(?:\*/|\Z)"
STRING = r'"(?:\\.|[^"\\\n])*"?'
TOKEN = re.compile(
    rf"""
      (?P<comment> //(?:\\\r?\n|[^\n])* | {BLOCK_COMMENT} )
    | ^[ \t]*\#(?:\\\r?\n|{BLOCK_COMMENT}|//[^\n]*|{STRING}|[^\n])*
    | (?:u8|[uUL])?R"(?P<fence>[^(\s]*)\(.*?\)(?P=fence)"
    | {STRING} | '(?:\\.|[^'\\\n])*'
    | \d(?:[\w.]|'\w)*  # A number, since 1'000 opens no character.
    | \w+ | :: | -> | \S
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# Stored grades hold digests of these tokens, so they can never change.
COARSE_TOKEN = re.compile(
    rf"(?P<comment>//[^\n]*|{BLOCK_COMMENT})|{STRING}|\w+|\S", re.DOTALL | re.ASCII
)


def lex(
    text: str, span: tuple[int, int] | tuple[()] = (), coarse: bool = False
) -> Iterator[re.Match[str]]:
    """Every token but the comments. A directive of the preprocessor is one token.

    With `coarse`, only strings and words are kept whole, and all else is split into characters.
    """
    found = (COARSE_TOKEN if coarse else TOKEN).finditer(text, *span)
    return (token for token in found if not token["comment"])


def is_directive(token: str) -> bool:
    return token.lstrip().startswith("#")
