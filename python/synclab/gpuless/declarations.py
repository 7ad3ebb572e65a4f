"""Reads as much of a C++ declaration as the rewriter needs: what it declares, and where."""

from collections.abc import Iterator
from dataclasses import dataclass

from synclab.gpuless.tokens import Tokens

# Parentheses after one of these hold no parameters.
SPECIFIERS = {"__attribute__", "alignas", "decltype", "__typeof__", "__launch_bounds__", "noexcept"}
SPECIFIERS |= {"__cluster_dims__", "requires", "throw"}
CLASS_KEYS = {"struct", "class", "union", "enum"}
QUALIFIERS = {"const", "volatile", "__restrict__", "__restrict", "register", "typename"}
BUILT_IN = {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"}
BUILT_IN |= {"__int128", "auto"}


@dataclass(frozen=True)
class Variable:
    name: str  # With its namespaces, if it is written so.
    at: int  # The last token of the name.
    end: int  # The token after the declarator, such as `=` or `;`.


@dataclass(frozen=True)
class Parameter:
    name: str  # Empty if it has none.
    at: int  # The name, or the token before which one would stand.
    is_pack: bool
    is_reference: bool


def opens_arguments(tokens: Tokens, index: int, end: int) -> bool:
    """Tells the `<` of a template from a comparison or a shift."""
    if not tokens[index - 1].text.isidentifier() or tokens[index + 1].text in ("<", "="):
        return False
    closing = tokens.seek(index, ">", ";", "{")
    return closing < end and tokens.spell(closing, ">")


def outermost(tokens: Tokens, index: int, end: int) -> Iterator[int]:
    """The tokens that are in no brackets, attribute or template's arguments. An opener counts."""
    angles = 0
    while index < end:
        text = tokens[index].text
        if text in SPECIFIERS and tokens.spell(index + 1, "("):
            index += 1
        elif (text == "<" and opens_arguments(tokens, index, end)) or (text == ">" and angles):
            angles += 1 if text == "<" else -1
        elif not angles and not tokens.spell(index, "[", "["):
            yield index
        index = tokens.after(index)


def class_body(tokens: Tokens, key: int) -> int | None:
    """The opening brace, if the class is defined here. In `struct P p{1}` it is not."""
    words = 0
    for index in outermost(tokens, key + 1, len(tokens.all)):
        text = tokens[index].text
        if text in ("{", ":") and words <= 1:
            return tokens.seek(index, "{")
        if not text.isidentifier():
            break
        words += text not in ("final", *CLASS_KEYS)
    return None


def inner_name(tokens: Tokens, opening: int) -> int:
    """In a declarator such as `(*const table[2])`, its name, or the token where one would stand."""
    index = opening + 1
    while tokens[index].text in ("*", "&", *QUALIFIERS):
        index += 1
    return index


def is_declarator(tokens: Tokens, opening: int) -> bool:
    """Tells `(*name)(int)` and `(&name)[2]` from a list of parameters or arguments."""
    inner = tokens[opening + 1].text in ("*", "&")
    return inner and tokens[tokens.after(opening)].text in ("(", "[")


def is_value(tokens: Tokens, index: int) -> bool:
    """Whether an argument begins here, as in `int size(4)`, and not a function's parameter."""
    text = tokens[index].text
    if not text.isidentifier():
        return text not in (")", ".", "::", "[")
    constants = (at for at in range(index) if tokens[at].text in ("const", "constexpr"))
    is_short = tokens[index + 1].text in (",", ")")  # Spares most functions the search.
    is_constant = is_short and any(tokens.spell(at + 2, text, "=") for at in constants)
    return is_constant or text in ("true", "false", "nullptr", "sizeof")


def variables(tokens: Tokens, index: int) -> list[Variable]:
    """Those that are declared from here to the semicolon. A function gives none."""
    found: list[Variable] = []
    name = skip_to = 0
    for at in outermost(tokens, index, len(tokens.all)):
        text = tokens[at].text
        if at < skip_to:
            continue
        if text in CLASS_KEYS and (body := class_body(tokens, at)) is not None:
            skip_to, name = tokens.after(body), 0
        elif text == "operator":
            break
        elif text.isidentifier():
            name = at
        elif text == "(" and is_declarator(tokens, at):
            name, skip_to = inner_name(tokens, at), tokens.after(tokens.after(at))
            if tokens[name + 1].text == "(":
                break
        elif text in ("(", "{", "=", ",", ";"):
            if not name or (text == "(" and not is_value(tokens, at + 1)):
                break
            first = name
            while tokens[first - 1].text == "::" and tokens[first - 2].text.isidentifier():
                first -= 2
            found.append(Variable(tokens.text(first, name + 1).replace(" ", ""), name, at))
            last = next_declarator(tokens, at)
            if tokens[last].text != ",":
                break
            skip_to, name = last + 1, 0
    return found


def next_declarator(tokens: Tokens, index: int) -> int:
    """The comma or semicolon after an initializer, whose own commas are in `f<A, B>()`."""
    end = tokens.seek(index, ";")
    return next((at for at in outermost(tokens, index, end) if tokens[at].text == ","), end)


def parameters(tokens: Tokens, index: int, body: int) -> list[Parameter]:
    """Those of the function whose head lies between the two."""
    opening = max(
        (at for at in outermost(tokens, index, body) if tokens[at].text == "("), default=body
    )
    closing = tokens[opening].partner
    if opening == body or tokens.text(opening + 1, closing) in ("", "void"):
        return []
    commas = [at for at in outermost(tokens, opening + 1, closing) if tokens[at].text == ","]
    bounds = zip([opening, *commas], [*commas, closing], strict=True)
    return [parameter(tokens, first + 1, end) for first, end in bounds]


def parameter(tokens: Tokens, first: int, end: int) -> Parameter:
    own = list(outermost(tokens, first, end))
    end = next((at for at in own if tokens[at].text in ("=", "[", "(")), end)
    words = [at for at in own if at < end and tokens[at].text not in (*QUALIFIERS, *CLASS_KEYS)]
    texts = [tokens[at].text for at in words]
    if tokens[end].text == "(" and is_declarator(tokens, end):
        at = inner_name(tokens, end)
        name = tokens[at].text if tokens[at].text.isidentifier() else ""
        return Parameter(name, at, False, tokens[end + 1].text == "&")
    has_type = len(words) > 1 or "decltype" in tokens.text(first, end)
    last = texts[-1] if texts else ""
    named = has_type and last.isidentifier() and last not in BUILT_IN and texts[-2:-1] != ["::"]
    return Parameter(last if named else "", words[-1] if named else end, "." in texts, "&" in texts)


def namespaces(tokens: Tokens, index: int) -> list[str] | None:
    """Those around a token, with "" for an unnamed one. None within a function or a class."""
    names: list[str] = []
    while (index := tokens[index].opener) >= 0:
        head = [token.text for token in tokens.all[tokens.statement(index) : index]]
        if "namespace" in head:
            names[:0] = "".join(head[head.index("namespace") + 1 :]).split("::")
        elif head[-2:-1] != ["extern"]:
            return None
    return names
