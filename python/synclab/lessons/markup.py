"""Turns parsed Markdown into HTML, with highlighted code and with no HTML of the writer's own."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from typing import Any

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name
from pygments.util import ClassNotFound

from synclab.lessons.document import COMPUTED, MARKDOWN, Node

SPELLINGS = {"cu": "cpp", "cuh": "cpp", "cuda": "cpp", "h": "cpp", "hpp": "cpp", "yml": "yaml"}
SPELLINGS |= {"txt": "text", "csv": "text", "": "text"}
FORMATTER = HtmlFormatter(nowrap=True)
Tokens = Sequence[Token]
# Gives the address that a link's target has among the pages, and its tooltip. Both may be empty.
Resolve = Callable[[str], tuple[str, str]]


@cache
def lexer_for(language: str) -> Lexer:
    try:
        return find_lexer_class_by_name(SPELLINGS.get(language, language))(stripnl=False)
    except ClassNotFound:
        return lexer_for("text")


def highlighted(code: str, language: str) -> list[Markup]:
    """Returns each line's HTML."""
    html = highlight(code, lexer_for(language), FORMATTER)
    return [Markup(line) for line in html.removesuffix("\n").split("\n")]


class Renderer(RendererHTML):
    """markdown-it calls the method that has a token's name. Its `env` holds `resolve`."""

    def fence(self, tokens: Tokens, idx: int, *_: Any) -> str:
        lines = highlighted(tokens[idx].content, tokens[idx].info.strip().partition(" ")[0])
        return '<div class="code"><pre tabindex="0"><code>{}</code></pre></div>\n'.format(
            "\n".join(lines)
        )

    code_block = fence  # type: ignore[assignment]

    def html_block(self, tokens: Tokens, idx: int, *_: Any) -> str:
        text = escape(re.sub(r"(?s)<!--.*?-->", "", tokens[idx].content))
        return re.sub(r"&lt;(/?(?:details|summary))&gt;", r"<\1>", text)

    html_inline = html_block  # type: ignore[assignment]

    def table_open(self, *_: Any) -> str:
        return '<div class="wide" tabindex="0"><table>\n'

    def table_close(self, *_: Any) -> str:
        return "</table></div>\n"

    def link_open(self, tokens: Tokens, idx: int, _: Any, env: Any) -> str:
        address, tooltip = env["resolve"](tokens[idx].attrs["href"])
        term = f' class="term" title="{escape(tooltip)}"' if tooltip else ""
        return f'<a href="{escape(address)}"{term}>' if address else "<a>"

    def image(self, tokens: Tokens, idx: int, _: Any, env: Any) -> str:
        """One on the web becomes a link, since the pages must work with no network."""
        address, alt = (
            escape(env["resolve"](tokens[idx].attrs["src"])[0]),
            escape(tokens[idx].content),
        )
        if "://" in address:
            return f'<a href="{address}">{alt}</a>'
        return f'<img src="{address}" alt="{alt}">' if address else alt


RENDERER = Renderer()


def html_of(node: Node, resolve: Resolve) -> Markup:
    tokens = node.to_tokens()
    for index, token in enumerate(tokens):
        if token.type == "inline" and re.search(r"(?i)recorded\s+H100", token.content):
            holder = tokens[index - 1]
            if holder.hidden and index > 1:  # A list's item, whose paragraph has no tag.
                holder = tokens[index - 2]
            if holder.type in ("paragraph_open", "list_item_open"):
                holder.attrSet("class", "of-recording")
    return Markup(RENDERER.render(tokens, MARKDOWN.options, {"resolve": resolve}))


def computed_html(text: str) -> Markup:
    """For a summary, which may hold text from a run."""
    return Markup(RENDERER.render(COMPUTED.parse(text), COMPUTED.options, {}))
