"""Writes a profile's page and trace, and prints its screen."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from synclab import paths
from synclab.console import say
from synclab.errors import BadInput
from synclab.files import write_text
from synclab.profile.analysis.model import PARTS, Activity, Profile, ProfileSite
from synclab.profile.folder import PROFILE, TRACE, file_of, load_profile, refuse_foreign_files
from synclab.profile.showing import screen
from synclab.profile.showing.stretch import stretch
from synclab.profile.showing.trace import chrome_trace
from synclab.profile.words import percent, seconds
from synclab.templating import write_index

QUALIFIERS: dict[Activity, list[str]] = {
    "polling": ["in a loop"],
    "slow_launch": ["held up"],
    "load": ["loading a module"],
}


def calls(site: ProfileSite) -> str:
    return ", ".join(site.cuda_calls[:3] + QUALIFIERS.get(site.does, []))


FILTERS: dict[str, Callable[..., object]] = {
    "seconds": seconds,
    "percent": percent,
    "calls": calls,
    "saving": screen.saving,
}


@contextmanager
def as_bad_input(*files: Path) -> Iterator[None]:
    """A stored profile may have been edited, so that its fields contradict each other."""
    try:
        yield
    except (LookupError, ValueError, ArithmeticError) as error:
        names = " or ".join(str(file_of(file)) for file in files)
        raise BadInput(f"{names}: a field is missing or wrong ({error})") from error


def write_pages(profile: Profile, out: Path) -> str:
    """Returns the screen."""
    refuse_foreign_files(out, "index.html", TRACE)
    text = "\n".join(screen.lines(profile))
    trace = json.dumps(chrome_trace(profile))
    values = {
        "profile": profile,
        "warnings": profile.notes,
        "headline": screen.headline(profile),
        "parts": screen.parts(profile),
        "step_headline": screen.step_headline(profile),
        "step_parts": screen.step_parts(profile),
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
    with as_bad_input(path):
        text = write_pages(profile, out)
    say(text)
