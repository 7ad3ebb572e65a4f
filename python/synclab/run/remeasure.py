"""Measures the cases of undecided claims once more, and for longer.

The second measurement is kept beside the first, and is judged by itself. It was chosen because the
first came out near a threshold, so an interval over both would claim more than it knows.
"""

import re
from pathlib import Path

from synclab.claims.undecided import cases_to_remeasure
from synclab.console import say
from synclab.results.loading import REMEASURED, load_run
from synclab.run import programs

LONGER = ["--thorough", "--benchmark_repetitions=20"]


def remeasure(folder: Path, flags: list[str], timeout_s: float) -> None:
    """`flags` are those of the run. A failure here leaves the first measurement as it stands."""
    run = load_run(folder)
    for lab in run.labs:
        is_program = lab[0].isdigit()  # Only those can run some of their cases.
        if not is_program or lab in run.remeasured or not (cases := cases_to_remeasure(run, lab)):
            continue
        # Google Benchmark adds parts of its own to each name.
        names = "|".join(re.sub(r"([^\w/:-])", r"\\\1", case) for case in ["conditions", *cases])
        chosen = [*dict.fromkeys([*flags, *LONGER]), f"--benchmark_filter=^({names})/iterations"]
        (folder / REMEASURED).mkdir(exist_ok=True)
        outcome = programs.run_lab(
            lab, folder / REMEASURED, chosen, timeout_s, lambda _: None, run.machine
        )
        result = f"FAILED: {outcome.failure}" if outcome.failure else f"{outcome.seconds:6.1f} s"
        say(f"{lab + ', again':32}{result} (the cases of claims that were too close to call)")
