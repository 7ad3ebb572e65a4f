"""Checks the labs' aims against a run."""

from contextlib import suppress

from synclab.catalog import Lab, Target, labs
from synclab.results import Missing, Run


def targets_of(lab: Lab, run: Run) -> list[Target]:
    """Those for which the run has the data."""
    found = []
    for aim in lab.aims:
        with suppress(Missing):
            for target in aim(run):
                found.append(target)
    return found


def targets(run: Run) -> list[Target]:
    return [target for lab in labs().values() for target in targets_of(lab, run)]
