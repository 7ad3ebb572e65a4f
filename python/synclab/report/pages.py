"""Fills a template as one self-contained page."""

import base64
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from synclab.files import write_text
from synclab.results.estimates import number

# Pages of release cacd80b name no generator, and are known by their style sheet.
PAGE = rb'<meta name="generator" content="synclab">|\nh2\.first \{ margin-top: 1rem; \}\n'


def write_page(template: str, out: Path, /, **values: object) -> Path:
    def embedded(name: str) -> str:
        image = (out / "figures" / f"{name}.png").read_bytes()
        return "data:image/png;base64," + base64.b64encode(image).decode()

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, embedded=embedded)
    page = out / "index.html"
    write_text(page, environment.get_template(template).render(values))
    return page
