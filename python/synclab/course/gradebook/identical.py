"""Tells when two answers are the same code, and long enough for that to mean something."""

from collections import Counter
from collections.abc import Iterable

from synclab.gpuless.lexer import lex
from synclab.toolchain.cache import digest

OWN_TOKENS = 60  # About five lines. Students who work alone reach the same short fix.


def tokens_in(source: bytes) -> list[bytes]:
    return [token[0].encode("latin-1") for token in lex(source.decode("latin-1"), coarse=True)]


def code_digest(sources: Iterable[bytes], starter: bytes) -> str:
    """Of all but comments and spacing. Empty if little was added to the starter."""
    tokens = [token for source in sources for token in tokens_in(source)]
    added = Counter(tokens) - Counter(tokens_in(starter))
    return digest(b" ".join(tokens)) if added.total() >= OWN_TOKENS else ""
