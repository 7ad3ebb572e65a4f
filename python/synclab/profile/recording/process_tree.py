"""The CPU time of a tree of processes, thread by thread, as Linux counts it in /proc."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from synclab.profile.recording.model import Thread

TICK_S = 1 / os.sysconf("SC_CLK_TCK")
MAX_THREADS = 256  # Of those in a process that have ended. The rest are added up by name.
POOLS = {"OpenMP": rb"/lib[gi]?omp[-.5]", "OpenBLAS": rb"/lib\w*openblas"}
FRAMEWORKS = {"PyTorch": rb"/libtorch_cuda", "JAX": rb"/jaxlib/", "CuPy": rb"/cupy/"}


@dataclass(frozen=True)
class Stat:
    name: str
    parent: int
    started: int
    cpu_s: float
    system_s: float
    children_s: float  # Of those that it has waited for.
    is_running: bool


def read_stat(folder: str) -> Stat | None:
    try:
        head, _, rest = Path(folder, "stat").read_bytes().rpartition(b") ")
        fields = rest.split()
        user, system, children_user, children_system = (int(n) * TICK_S for n in fields[11:15])
    except (OSError, ValueError):  # It has just ended.
        return None
    name = head.partition(b" (")[2].decode(errors="replace")
    children_s, is_running = children_user + children_system, fields[0] == b"R"
    return Stat(
        name, int(fields[1]), int(fields[19]), user + system, system, children_s, is_running
    )


def numbers_in(folder: str) -> set[int]:
    try:
        return set(map(int, filter(str.isdigit, os.listdir(folder))))  # noqa: PTH208
    except OSError:
        return set()


@dataclass
class ProcessMeter:
    """A process's figures count from when it was first seen, or from the last `restart`."""

    pid: int
    started: int
    name: str = ""
    parent: int = 0
    cpu_s: float = 0
    children_s: float = 0  # Of those that it has waited for.
    libraries: set[str] = field(default_factory=set)
    frameworks: set[str] = field(default_factory=set)
    busy: set[int] = field(default_factory=set)  # The threads that ran since the sample before.
    threads: dict[int, Thread] = field(default_factory=dict)
    ended_threads: list[Thread] = field(default_factory=list)
    readings: dict[int, Thread] = field(default_factory=dict)  # Since each thread began.
    reading_s: float = 0
    children_reading_s: float = 0
    next_maps_s: float = 0.2

    def update(self, stat: Stat) -> None:
        self.name, self.parent, self.busy = stat.name, stat.parent, set()
        self.cpu_s += stat.cpu_s - self.reading_s
        self.children_s += stat.children_s - self.children_reading_s
        self.reading_s, self.children_reading_s = stat.cpu_s, stat.children_s
        tids = numbers_in(f"/proc/{self.pid}/task")
        for tid in self.threads.keys() - tids:
            self.ended_threads.append(self.threads.pop(tid))
        for tid in tids:
            self.update_thread(tid)
        if len(self.ended_threads) > 2 * MAX_THREADS:
            self.ended_threads = folded(self.ended_threads)
        if stat.cpu_s >= self.next_maps_s:  # Reading the maps holds up the process's page faults.
            self.next_maps_s = 2 * stat.cpu_s
            self.read_libraries()

    def read_libraries(self) -> None:
        with suppress(OSError):
            maps = Path(f"/proc/{self.pid}/maps").read_bytes()
            self.libraries |= {name for name, file in POOLS.items() if re.search(file, maps)}
            self.frameworks |= {name for name, file in FRAMEWORKS.items() if file in maps}

    def update_thread(self, tid: int) -> None:
        folder = f"/proc/{self.pid}/task/{tid}"
        if not (stat := read_stat(folder)):
            return
        if tid not in self.threads:
            self.threads[tid], self.readings[tid] = Thread(tid, stat.name), Thread(tid, "")
        thread, before = self.threads[tid], self.readings[tid]
        thread.name = stat.name
        if stat.cpu_s > before.cpu_s:
            self.busy.add(tid)
            now = Thread(tid, "", stat.cpu_s, stat.system_s, before.sleeps)
            with suppress(OSError):
                status = Path(folder, "status").read_bytes()
                if found := re.search(rb"\nvoluntary_ctxt_switches:\s*(\d+)", status):
                    now.sleeps = int(found[1])
            system_s, sleeps = now.system_s - before.system_s, now.sleeps - before.sleeps
            thread.add(Thread(tid, "", now.cpu_s - before.cpu_s, system_s, sleeps))
            self.readings[tid] = now
        if len(self.readings) > len(self.threads) + MAX_THREADS:
            self.readings = {tid: self.readings[tid] for tid in self.threads}

    def restart(self) -> None:
        self.cpu_s, self.children_s, self.ended_threads = 0, 0, []
        self.threads = {tid: Thread(tid, thread.name) for tid, thread in self.threads.items()}


def folded(threads: list[Thread]) -> list[Thread]:
    """Keeps the busiest, and adds up the rest by their names, less any numbers in those."""
    ordered = sorted(threads, key=lambda thread: (thread.tid == 0, -thread.cpu_s))
    sums: dict[str, Thread] = {}
    for thread in ordered[MAX_THREADS // 2 :]:
        name = re.sub(r"\d+", "", thread.name) if len(sums) < MAX_THREADS // 2 else "others"
        sums.setdefault(name, Thread(0, name)).add(thread)
    return [*ordered[: MAX_THREADS // 2], *sums.values()]


class ProcessTree:
    """Follows the descendants of `root`, and `root` itself unless it is this process."""

    def __init__(self, root: int) -> None:
        self.root = root
        self.live: dict[int, ProcessMeter] = {}
        self.unrelated: set[int] = set()
        self.cpu_s = 0.0  # Of the live ones and those that they have waited for, since they began.

    def sample(self) -> list[ProcessMeter]:
        """Returns those that have ended since the last sample."""
        pids = numbers_in("/proc")
        self.unrelated &= pids
        stats = {pid: stat for pid in pids - self.unrelated if (stat := read_stat(f"/proc/{pid}"))}
        gone = [p for p in self.live.values() if p.pid not in stats]
        gone += [
            p for p in self.live.values() if p.pid in stats and p.started != stats[p.pid].started
        ]
        for process in gone:
            del self.live[process.pid]
        for pid in self.new_members(stats):
            self.live[pid] = ProcessMeter(pid, stats[pid].started)
        self.unrelated |= stats.keys() - self.live.keys()
        for pid, process in self.live.items():
            process.update(stats[pid])
        self.cpu_s = sum(stats[pid].cpu_s + stats[pid].children_s for pid in self.live)
        return gone

    def new_members(self, stats: dict[int, Stat]) -> Iterator[int]:
        family = {self.root, *self.live}
        if self.root != os.getpid() and self.root in stats.keys() - self.live.keys():
            yield self.root
        while found := {pid for pid in stats.keys() - family if stats[pid].parent in family}:
            family |= found
            yield from found
