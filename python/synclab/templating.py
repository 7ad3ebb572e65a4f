"""Fills a template as one self-contained page."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from synclab.files import write_text

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).parent / "templates"
# Pages of release cacd80b name no generator, and are known by their style sheet.
PAGE = rb'<meta name="generator" content="synclab">|\nh2\.first \{ margin-top: 1rem; \}\n'


def environment(filters: Mapping[str, Callable[..., object]]) -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    made = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters.update(filters)
    return made


def write_index(
    template: str,
    out: Path,
    filters: Mapping[str, Callable[..., object]],
    values: Mapping[str, object],
) -> Path:
    page = out / "index.html"
    write_text(page, environment(filters).get_template(template).render(values))
    return page
