"""Exit 0 if this Python can import every NAME>=VERSION among the arguments."""

import re
import sys
from importlib import import_module
from importlib.metadata import version


def numbers(text: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", text)]


for requirement in sys.argv[1:]:
    name, least = requirement.split(">=")
    import_module({"pillow": "PIL"}.get(name, name))
    if numbers(version(name)) < numbers(least):
        sys.exit(1)
