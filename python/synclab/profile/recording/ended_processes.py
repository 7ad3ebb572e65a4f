"""The processes that have ended, in bounded room."""

from dataclasses import replace
from typing import TypeVar

from synclab.profile.recording.model import ByPhase, CallCounts, CudaCounts, Process, ThreadCounts

MAX_PROCESSES = 64
MAX_WITH_WINDOWS = 8
MAX_SITES = 4096
Counts = TypeVar("Counts", ThreadCounts, CallCounts)


def add_counts(total: Counts, more: Counts) -> None:
    for name, counts in vars(more).items():
        if isinstance(counts, ByPhase):
            setattr(total, name, ByPhase.sum([getattr(total, name), counts]))
    total.last_call = max(total.last_call, more.last_call)


def identity(site: CallCounts) -> object:
    return site.call, site.how, site.place


class EndedProcesses:
    """Keeps the largest. The others' CUDA calls are added up, as those of one process."""

    def __init__(self) -> None:
        self.kept: list[Process] = []
        self.rest: Process | None = None
        self.left_out = 0

    def processes(self) -> list[Process]:
        return [*self.kept, *filter(None, [self.rest])]

    def add(self, process: Process) -> None:
        self.kept = sorted([*self.kept, process], key=lambda kept: -kept.cpu_s)
        for cuda in [kept.cuda for kept in self.kept if kept.cuda][MAX_WITH_WINDOWS:]:
            cuda.windows = cuda.windows[-1:]
        if len(self.kept) > MAX_PROCESSES:
            self.left_out += 1
            if (smallest := self.kept.pop()).cuda and smallest.cuda.threads:
                self.fold(smallest, smallest.cuda)

    def fold(self, process: Process, cuda: CudaCounts) -> None:
        threads, sites = cuda.threads, cuda.sites
        if self.rest and self.rest.cuda:
            total = self.rest.cuda
        else:
            total = replace(cuda, threads=[replace(threads[0], tid=0)])
            self.rest = replace(process, name="the others", pid=0, cpu_s=0, threads=[], cuda=total)
            threads, sites = threads[1:], []
        for thread in threads:
            add_counts(total.threads[0], thread)
        known = {identity(site): site for site in total.sites}
        for site in sites:
            if same := known.get(identity(site)):
                add_counts(same, site)
                same.lengths = [a + b for a, b in zip(same.lengths, site.lengths, strict=True)]
            elif len(total.sites) < MAX_SITES:
                total.sites.append(site)
