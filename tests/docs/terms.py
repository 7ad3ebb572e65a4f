"""Finds where a lesson first uses each term of the glossary."""

import re

from synclab.paths import ROOT

GLOSSARY = ROOT / "docs/glossary.md"
# A term is used in its heading's words, with any ending, or in these forms.
FORMS = {
    "Asynchronous": "async(?:hronous)?",
    "Synchronize": "sync|synchroniz",
    "Query": "quer(?:y|ie)",
    "Capture": "captur",
    "Pinned memory": "pinned",
    "Pageable memory": "pageable",
    "Core": "core(?! of the course)",
    "Event": "event(?! loop)",
    "Legacy default stream": "legacy(?: default)? stream",
    "Warm-up": "warm[- ]up",
    "Yield": "(?-i:Yield)",
}
LINK = re.compile(r"\[([^][]*)\]\(([^()\s]+)\)")
# Code, generated blocks, headings, pictures, and the words of links that lead elsewhere.
NOT_PROSE = re.compile(
    r"```.*?```|<!--=.*?<!--=-->|`[^`]*`|^#[^\n]*|!?\[[^][]*\]\((?![^()\s]*glossary\.md#)[^()\s]+\)",
    re.DOTALL | re.MULTILINE,
)


def anchor_of(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def terms():
    return re.findall(r"(?m)^### (.+)", GLOSSARY.read_text())


def blank(found):
    return "\0" * len(found[0])


def first_uses(text):
    """By term, where the prose first has it. "Host function" is no use of "host"."""
    text = re.sub(r"(?<=\])\([^()\s]+\)", blank, NOT_PROSE.sub(blank, text))
    spans = {}
    for term in sorted(terms(), key=len, reverse=True):
        form = FORMS.get(term, term).replace("[- ]", r"[-\s]").replace(" ", r"\s+")
        use = re.compile(rf"(?<![\w-])(?:{form})(?:e|e?s|e?d|n?ing)?(?![\w-])", re.IGNORECASE)
        if first := use.search(text):
            spans[term] = first.span()
        text = use.sub(blank, text)
    return spans


def unlinked_terms(text):
    links = {link.span(1): link[2] for link in LINK.finditer(text)}
    return sorted(
        term
        for term, span in first_uses(text).items()
        if not links.get(span, "").endswith(f"glossary.md#{anchor_of(term)}")
    )
