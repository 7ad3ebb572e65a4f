"""What pyproject.toml requires, with the extras that are named: check or install it.

Usage: requirements.py check|install PYPROJECT [EXTRA...]
"""

import subprocess
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:  # Nothing can be installed before this list is read, so take the reader that pip carries.
    from pip._vendor import tomli as tomllib

MODULES = {
    "pillow": "PIL",
    "markdown-it-py": "markdown_it",
    "python-pptx": "pptx",
    "pytest-xdist": "xdist",
}


def is_met(text: str) -> bool:
    from packaging.requirements import Requirement  # matplotlib needs it too.

    wanted = Requirement(text)
    import_module(MODULES.get(wanted.name, wanted.name))  # An install can be broken.
    return bool(wanted.specifier.contains(version(wanted.name), prereleases=True))


action, file, *extras = sys.argv[1:]
project = tomllib.loads(Path(file).read_text(encoding="utf-8"))["project"]
# Those with a condition serve one command, which says what to install. No build waits for them.
required = [text for text in project["dependencies"] if ";" not in text]
for extra in extras:
    required += project["optional-dependencies"][extra]
if action == "install":
    print("Installing", *required, flush=True)
    sys.exit(subprocess.call([sys.executable, "-m", "pip", "install", "--quiet", *required]))
sys.exit(0 if all(map(is_met, required)) else 1)
