"""A Markdown file as sections of items, which a page and a deck are both made from."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from synclab.lessons.blocks import NOT_RECORDED
from synclab.lessons.path import text_of

Node = SyntaxTreeNode
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# For what is computed from a run, whose text must not become a link, an image or HTML.
COMPUTED = MarkdownIt("zero").enable(["table", "list", "backticks", "emphasis", "escape"])
PREDICT, MEASURED = "predict", "what-we-measured"  # Sections' anchors.

OPENS_BLOCK = re.compile(r"<!--=(\w+) ?(.*?)-->")
OPENS_FOLD = re.compile(r"<details>\s*<summary>([^<]*)</summary>")


@dataclass
class Block:
    """What the docs' generator filled in."""

    kind: str
    words: str
    items: list["Item"]

    @property
    def is_recorded(self) -> bool:
        return prose_of(self.items) != [NOT_RECORDED]


@dataclass
class Fold:
    title: str
    items: list["Item"]


@dataclass
class Picture:
    target: str
    alt: str


Item = Node | Block | Fold | Picture


@dataclass
class Section:
    title: str = ""  # The opening has none.
    anchor: str = ""
    items: list[Item] = field(default_factory=list)


@dataclass
class Question:
    asked: list[Item]
    answer: list[Item]

    @property
    def links(self) -> list[str]:
        nodes = (node for item in self.answer if isinstance(item, Node) for node in item.walk())
        return list(dict.fromkeys(str(n.attrs["href"]) for n in nodes if n.type == "link"))


def is_a(item: Item, *types: str) -> bool:
    return isinstance(item, Node) and item.type in types


def plain(node: Node) -> str:
    if node.type in ("text", "code_inline", "fence", "code_block"):
        return node.content
    if node.type in ("softbreak", "hardbreak"):
        return " "
    is_inline = node.type in ("inline", "link", "em", "strong", "s", "image")
    return ("" if is_inline else " ").join(map(plain, node.children))


def prose_of(items: Sequence[Item]) -> list[str]:
    return [text for item in items if isinstance(item, Node) and (text := plain(item).strip())]


def figure_name(target: str) -> str:
    """The name of the lab's figure that a link leads to, if it does."""
    found = re.search(r"(?:^|/)figures/(\w+)\.png$", target)
    return found[1] if found else ""


def file_at(target: str, page: Path) -> Path:
    return (page.parent / (unquote(target.partition("#")[0]) or page.name)).resolve()


def items_of(nodes: Sequence[Node]) -> list[Item]:
    rest = iter(nodes)

    def until(closing: str | None) -> Iterator[Item]:
        for node in rest:
            html = node.content.strip() if node.type == "html_block" else ""
            inner = node.children[0].children if node.type == "paragraph" else []
            if html == closing:
                return
            if found := OPENS_BLOCK.fullmatch(html):
                yield Block(found[1], found[2], list(until("<!--=-->")))
            elif found := OPENS_FOLD.fullmatch(html):
                yield Fold(found[1], list(until("</details>")))
            elif [child.type for child in inner] == ["image"]:
                yield Picture(str(inner[0].attrs["src"]), plain(inner[0]))
            else:
                yield node

    return list(until(None))


def parse(text: str, parser: MarkdownIt = MARKDOWN) -> list[Item]:
    return items_of(Node(parser.parse(text)).children)


def sections_of(file: Path) -> list[Section]:
    """The file less its title. Each heading gets the anchor that GitHub gives it, as its id."""
    sections, seen = [Section()], Counter[str]()
    for item in parse(text_of(file)):
        if isinstance(item, Node) and item.type == "heading":
            anchor = re.sub(r"[^\w -]", "", plain(item).lower()).replace(" ", "-")
            seen[anchor] += 1
            anchor += f"-{seen[anchor] - 1}" if seen[anchor] > 1 else ""
            item.attrs["id"] = anchor
            if item.tag == "h2":
                sections.append(Section(plain(item), anchor))
                continue
            if item.tag == "h1" and seen.total() == 1:
                sections[0].anchor = anchor
                continue
        sections[-1].items.append(item)
    return sections


def predictions_in(numbered: Node) -> list[Question]:
    """Each item of the list asks, and may end with its answer in a fold."""
    questions = []
    for entry in numbered.children:
        items = items_of(entry.children)
        answer = [part for item in items if isinstance(item, Fold) for part in item.items]
        questions.append(Question([item for item in items if not isinstance(item, Fold)], answer))
    return questions
