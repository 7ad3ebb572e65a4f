"""Fills a template as one self-contained page."""

from collections.abc import Callable, Mapping
from pathlib import Path

from synclab.files import write_text

# Pages of release cacd80b name no generator, and are known by their style sheet.
PAGE = rb'<meta name="generator" content="synclab">|\nh2\.first \{ margin-top: 1rem; \}\n'


def write_index(
    template: str,
    out: Path,
    filters: Mapping[str, Callable[..., object]],
    values: Mapping[str, object],
) -> Path:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(filters)
    page = out / "index.html"
    write_text(page, environment.get_template(template).render(values))
    return page
