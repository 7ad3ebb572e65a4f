"""`synclab compare`."""

from pathlib import Path
from typing import Annotated

import typer

from synclab import paths
from synclab.console import say, say_where
from synclab.errors import BadInput


def compare(
    folders: Annotated[
        list[Path], typer.Argument(metavar="RUN RUN...", help="The first is the base.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. runs/comparison by default.")
    ] = None,
) -> None:
    """Compare runs: overlaid for up to four, distributions for more. Or two profiles."""
    from synclab.profile.folder import is_profile

    if any(map(is_profile, folders)):
        from synclab.profile.showing.comparison import compare_profiles

        compare_profiles(folders, out)
        return
    from synclab.report import write_comparison

    if len(folders) < 2:
        raise BadInput("name at least two runs to compare.")
    out = out or paths.RUNS / "comparison"
    if (out / "results.csv").exists():
        raise BadInput(f"{out} holds a run's report, which a comparison would overwrite.")
    page, lines = write_comparison(folders, out)
    say("\n".join(lines))
    say_where(page, "Comparison")
