"""Tells when two answers are the same code, and long enough for that to mean something."""

import re
from collections import Counter
from collections.abc import Iterable

from synclab.toolchain.cache import digest

OWN_TOKENS = 60  # About five lines. Students who work alone reach the same short fix.
TOKEN = re.compile(rb'//[^\n]*|/\*.*?(?:\*/|\Z)|("(?:\\.|[^"\\\n])*"?|\w+|\S)', re.DOTALL)


def tokens_in(source: bytes) -> list[bytes]:
    return list(filter(None, TOKEN.findall(source)))


def code_digest(sources: Iterable[bytes], starter: bytes) -> str:
    """Of all but comments and spacing. Empty if little was added to the starter."""
    tokens = [token for source in sources for token in tokens_in(source)]
    added = Counter(tokens) - Counter(tokens_in(starter))
    return digest(b" ".join(tokens)) if added.total() >= OWN_TOKENS else ""
