"""Rewrites what the host does: its launches, and the calls whose result it drops."""

from synclab.gpuless.edits import Edits
from synclab.gpuless.tokens import Tokens

NOT_CALLEES = ("return", "else", "do", "if", "for", "while", "switch", "case")
GUARDS = ("if", "for", "while", "constexpr")


def rewrite_launch(edits: Edits, opening: int) -> None:
    """`kernel<<<shape>>>(arguments)` becomes `(Launch(shape), kernel(arguments))`."""
    tokens, index, closing = edits.tokens, opening + 3, 0
    # The last one closes it: an earlier one ends a call such as `size<A<B<int>>>()`.
    while tokens[index].text not in (";", ")", "}", "") and not tokens.spell(index, "<", "<", "<"):
        if tokens.spell(index, ">", ">", ">", "("):
            closing = index
        index = tokens.after(index)
    if closing:
        shape = tokens.text(opening + 3, closing)
        edits.before(callee(tokens, opening), f" (::gpuless::Launch({shape}), ")
        edits.erase(opening, closing + 3)
        edits.after(tokens[closing + 3].partner, ")")


def callee(tokens: Tokens, end: int) -> int:
    """The first token of `space::kernel<T>`, `table[i].kernel` or `(*pointer)`."""
    first = end
    while True:
        last = tokens[first - 1]
        if last.text == ">":
            first = template_opening(tokens, first - 1)
        elif last.text in (")", "]") and last.partner >= 0:
            if tokens[last.partner - 1].text in GUARDS or tokens.spell(
                last.partner, "(", "void", ")"
            ):
                return first
            first = last.partner
        elif last.text.isidentifier() and last.text not in NOT_CALLEES:
            first -= 1 + (tokens[first - 2].text == "template")
            if tokens[first - 1].text not in ("::", ".", "->"):
                return first
            first -= 1
        else:
            return first


def template_opening(tokens: Tokens, closing: int) -> int:
    depth, index = 0, closing
    while (token := tokens[index]).text not in (";", ""):
        is_angle = token.text in "<>" and not is_operator(tokens, index)
        depth += is_angle * (1 if token.text == ">" else -1)
        if depth == 0:
            return index
        index = (token.partner if 0 <= token.partner < index else index) - 1
    return closing


def is_operator(tokens: Tokens, index: int) -> bool:
    """Whether an angle is part of `<<`, `<=` or `>=`, as in `kernel<1 << 4>`."""
    pairs = (tokens.text(index - 1, index + 1), tokens.text(index, index + 2))

    return "<<" in pairs or pairs[1] in ("<=", ">=")


def mark_if_dropped(edits: Edits, index: int, in_c: bool) -> None:
    """Marks a call that is a whole statement: nothing can look at what it returns."""
    tokens, before = edits.tokens, edits.tokens[index - 1]
    guarded = before.text == ")" and tokens[before.partner - 1].text in GUARDS
    begins = guarded or before.text in (";", "{", "}", "else")
    end = tokens.after(index + 1)
    if (
        begins
        and tokens.within(index) == "{"
        and tokens.spell(index + 1, "(")
        and tokens.spell(end, ";")
    ):
        if in_c:
            edits.before(index, "({ void gpuless_discarded(int); gpuless_discarded(")
        edits.before(end, "); })" if in_c else ", ::gpuless::Discarded{}")
