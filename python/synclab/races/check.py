"""One run of a command with the library in it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from synclab.errors import BadInput
from synclab.injection.accept import Accepted
from synclab.injection.command import INJECTION
from synclab.races.build import GUARD, LIBRARY, Built
from synclab.races.model import Report
from synclab.races.recording import read_processes, report_of
from synclab.stacks.symbols import Symbols

# Set for each rank by Open MPI, by MPICH and Intel MPI, by Slurm's srun, and by HPE's launcher.
RANK_COUNTS = b"OMPI_COMM_WORLD_SIZE PMI_SIZE SLURM_STEP_NUM_TASKS PALS_LOCAL_SIZE".split()
RANKS = (b"PMIX_RANK", b"PMI_RANK")  # Other launchers may set only these.


def may_be_among_ranks(given: Mapping[bytes, bytes]) -> bool:
    if counts := {given[name] for name in RANK_COUNTS if name in given}:
        return counts != {b"1"}
    return any(name in given for name in RANKS)


def refuse_other_tool() -> None:
    if tool := os.environb.get(INJECTION):
        raise BadInput(
            f"another tool has set {INJECTION.decode()}, to {os.fsdecode(tool)}, and the driver "
            "loads only one. Nothing was run."
        )


class Check:
    def __init__(self, built: Built, findings: Path, command: str, accepted: Accepted) -> None:
        """Each of the command's processes keeps a file in the folder `findings`."""
        self.built, self.findings, self.command, self.accepted = built, findings, command, accepted
        self.symbols = Symbols()
        self.seen: list[tuple[str, int]] = []

    def environment(self, given: Mapping[bytes, bytes]) -> dict[bytes, bytes]:
        folder = bytes(self.built.folder)
        if re.search(rb"[:;]", folder):
            raise BadInput(
                f"the loader cannot read the path {self.built.folder}. Set XDG_CACHE_HOME to a "
                "folder with no : or ; in its path."
            )
        has_space = b" " in folder  # LD_PRELOAD is split at spaces.
        added = {
            b"LD_PRELOAD": GUARD.encode() if has_space else bytes(self.built.folder / GUARD),
            # AddressSanitizer would stop a program in which another library is loaded first.
            b"ASAN_OPTIONS": b"verify_asan_link_order=0",
        } | ({b"LD_LIBRARY_PATH": folder} if has_space else {})
        if may_be_among_ranks(given):
            added[b"SYNCLAB_RACES_AMONG_RANKS"] = b"1"
        return {
            # A peer that UCX let copy a protected page would get wrong data, and no error.
            b"UCX_MODULES": b"^cma,xpmem",
            **given,
            **{name: b":".join(filter(None, [given.get(name), added[name]])) for name in added},
            INJECTION: bytes(self.built.folder / LIBRARY),
            b"SYNCLAB_RACES": bytes(self.findings.resolve()),
        }

    def has_news(self) -> bool:
        files = sorted(self.findings.glob("*.json"))
        before, self.seen = self.seen, [(file.name, file.stat().st_mtime_ns) for file in files]
        return self.seen != before

    def report(self, status: int | None) -> Report:
        processes = read_processes(self.findings, self.symbols)
        gpu, sees_more = self.built.gpu, self.built.sees_more
        return report_of(processes, self.command, status, gpu, sees_more, self.accepted)
