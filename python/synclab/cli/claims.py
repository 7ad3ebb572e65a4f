"""`synclab claims`."""

import json
from typing import Annotated

import typer

from synclab.cli.options import RunFolder, load_and_warn


def claims(
    folder: RunFolder,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """Judge the five forum threads' claims from a run."""
    from synclab.claims import judge_all
    from synclab.claims.listing import show_verdicts

    verdicts = judge_all(load_and_warn(folder))
    if as_json:
        print(json.dumps([verdict.as_json() for verdict in verdicts], indent=2, allow_nan=False))
    else:
        show_verdicts(verdicts)
