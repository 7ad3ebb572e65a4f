"""A page with its figures embedded."""

import base64
from pathlib import Path

from synclab.draw import Sheet
from synclab.results.estimates import number
from synclab.templating import write_index


def figure_files(sheets: list[Sheet]) -> list[str]:
    return [f"figures/{sheet.name}.{kind}" for sheet in sheets for kind in ("png", "svg")]


def write_page(template: str, out: Path, /, **values: object) -> Path:
    def embedded(name: str) -> str:
        image = (out / "figures" / f"{name}.png").read_bytes()
        return "data:image/png;base64," + base64.b64encode(image).decode()

    return write_index(template, out, {"number": number, "embedded": embedded}, values)
