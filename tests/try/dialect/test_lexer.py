import random
import re

import pytest

from synclab.course.definition.check_blocks import blocks_in
from synclab.course.gradebook.identical import tokens_in
from synclab.gpuless.lexer import lex

# What the digests in released grades were made with.
RELEASED = re.compile(rb'//[^\n]*|/\*.*?(?:\*/|\Z)|("(?:\\.|[^"\\\n])*"?|\w+|\S)', re.DOTALL)
TOKENS = [
    "x_1",
    "1'000",
    "1.5f",
    "'\"'",
    "'\\''",
    '"a // \\" b"',
    'R"x(\n")" /*)x"',
    "::",
    "->",
    "<",
]
GAPS = [" ", "\n", "\r\n", " /* \" ' \n // */ ", " // ' \" /* \\\n still\n"]


@pytest.mark.parametrize("seed", range(5))
def test_tokens_come_back_whatever_lies_between_them(seed):
    chance = random.Random(seed)
    tokens = chance.choices(TOKENS, k=200)
    text = "".join(token + chance.choice(GAPS) for token in tokens)
    assert [token[0] for token in lex(text)] == tokens


def test_answers_are_split_as_for_the_digests_of_released_grades():
    chance = random.Random(0)
    pieces = [piece.encode() for piece in [*TOKENS, *GAPS, *"\"'\\/*#é\x1c\xa0"]] + [b"\xff"]
    for _ in range(2000):
        source = b"".join(chance.choices(pieces, k=12))
        assert tokens_in(source) == list(filter(None, RELEASED.findall(source)))


def test_a_block_under_if_0_is_no_block_however_conditionals_nest():
    text = "#if 0\n#ifdef A\n#else\n#endif\nCHECK(a) {}\n#else\nCHECK(b) {}\n#endif\nCHECK(c) {}"
    assert list(blocks_in(text)) == ["b", "c"]
