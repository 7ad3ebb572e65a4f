"""Writes a profile's page and trace, and prints its screen."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jinja2 import TemplateError

from synclab import paths
from synclab.console import say
from synclab.errors import BadInput
from synclab.files import write_text
from synclab.profile import screen
from synclab.profile.accounts import PARTS, label
from synclab.profile.ledger import Row
from synclab.profile.sites import LOAD, POLLING, SLOW_LAUNCH
from synclab.profile.store import PROFILE, TRACE, file_of, load_profile, refuse_foreign_files
from synclab.profile.timeline import chrome_trace, stretch
from synclab.profile.words import percent, seconds
from synclab.templating import write_index

MANNERS = {POLLING: ["in a loop"], SLOW_LAUNCH: ["held up"], LOAD: ["loading a module"]}


def calls(site: Row) -> str:
    return ", ".join(site["cuda_calls"][:3] + MANNERS.get(site["does"], []))


FILTERS: dict[str, Callable[..., object]] = {
    "seconds": seconds,
    "percent": percent,
    "label": label,
    "calls": calls,
    "saving": screen.saving,
}


@contextmanager
def blaming(*files: Path) -> Iterator[None]:
    """For the reading of profiles that came from the disk, and may have been edited."""
    try:
        yield
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        TemplateError,
    ) as error:
        names = " or ".join(str(file_of(file)) for file in files)
        raise BadInput(f"{names}: a field is missing or wrong ({error})") from error


def write_pages(profile: Row, out: Path) -> str:
    """Returns the screen."""
    text = "\n".join(screen.lines(profile))
    trace = json.dumps(chrome_trace(profile))
    values = {
        "profile": profile,
        "warnings": profile["notes"],
        "headline": screen.headline(profile),
        "parts": screen.parts(profile),
        "part_names": PARTS,
        "verdicts": list(screen.verdicts(profile)),
        "method": screen.method(profile),
        "stretch": stretch(profile),
    }
    page = write_index("profile.html", out, FILTERS, values)
    write_text(out / TRACE, trace)
    return f"{text}\nProfile: {page.resolve()}"


def show_again(path: Path, out: Path | None) -> None:
    file = file_of(path)
    profile = load_profile(path)
    if not out:
        is_example = file.resolve().is_relative_to(paths.EXAMPLES)
        out = paths.PROFILES / file.parent.name if is_example else file.parent
        out = file.with_name(f"{file.stem}_report") if file.name != PROFILE else out
    refuse_foreign_files(out, ("index.html", TRACE))
    with blaming(path):
        text = write_pages(profile, out)
    say(text)
