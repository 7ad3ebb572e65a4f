"""Reads what tools/profile/shared_counters.hpp describes: a process's counts and windows."""

import json
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from synclab.profile.recording.model import (
    BlockingStream,
    ByPhase,
    CallCounts,
    CudaCounts,
    How,
    Role,
    Streak,
    ThreadCounts,
    TracedCall,
    TracedRange,
    TracedWork,
    Window,
)
from synclab.profile.recording.python_frames import Layout
from synclab.stacks.frames import Place
from synclab.stacks.places import NativeStack, PythonStack, places_of
from synclab.stacks.symbols import Symbols

Table = NDArray[Any]  # Its columns are those that the file's first line names.
WAITS: tuple[Role, ...] = ("sync", "event_sync", "query", "copy", "async_copy", "free")
PROCESS_COUNTS = ("launches", "rounds", "loads", "switching_ns")  # Its other fields are states.
START_UP, RUNNING = 0, 1  # Columns of a count by phase.
MAX_WINDOWS, LATEST_WINDOWS = 12, 3
PAUSE_NS = 250_000  # As in tools/profile/calls.cpp.
MAX_WORK = 8192  # In one window.
Row = TypeVar("Row", CallCounts, CudaCounts)


class SiteDescription(NamedTuple):
    call: str
    role: Role
    how: How
    stack: PythonStack | NativeStack


class Snapshot(NamedTuple):
    sites: Table
    threads: Table
    process: Table


def fields_of(table: Table) -> list[dict[str, Any]]:
    """Gives each row as the arguments of the type that has the table's columns."""
    names = table.dtype.names or ()
    columns = [
        map(ByPhase._make, table[name].tolist())
        if table[name].shape[1:] == (len(ByPhase._fields),)
        else table[name].tolist()
        for name in names
    ]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def made(kind: type[Row], **values: Any) -> Row:
    """The library's other columns are its own."""
    return kind(**{field.name: values[field.name] for field in fields(kind)})


def thinned(windows: dict[int, Window]) -> dict[int, Window]:
    """Keeps the latest, which follow even the longest start-up, and others that span the run."""
    while len(windows) > MAX_WINDOWS:
        begins = [(windows[n].calls[0].begin, n) for n in sorted(windows)][:-LATEST_WINDOWS]
        del windows[min(pairwise(begins), key=lambda pair: pair[1][0] - pair[0][0])[1][1]]
    return windows


class SharedCounters:
    def __init__(self, path: Path) -> None:
        self.pid = int(path.name.partition("-")[0])
        memory = np.memmap(path, np.uint8, "r+")
        layout = json.loads(bytes(memory[:4096]).partition(b"\n")[0])
        self.text = memory[layout.pop("text")[0] :]
        self.tables: dict[str, Table] = {}
        for table, (offset, count, size, *columns) in layout.items():
            formats = ["i8" if length == 1 else f"{length}i8" for _, length in columns]
            names = [name for name, _ in columns]
            row = np.dtype({"names": names, "formats": formats, "itemsize": size})
            self.tables[table] = np.frombuffer(memory, row, count, offset)
        self.process = self.tables["process"][0]
        self.sites: list[SiteDescription] = []
        self.places: list[Place] = []  # Of the sites that have been looked up.
        self.names: list[str] = []
        self.windows: dict[int, Window] = {}
        self.layout: Layout | None = None
        self.read = {"text": 0, "calls": 0, "work": 0, "ranges": 0, "pauses": 0}
        self.since_ns = 0
        self.early_work: list[TracedWork] = []
        self.baseline: Snapshot | None = None

    @property
    def launches(self) -> int:
        return int(self.process["launches"])

    @property
    def first_launch_ns(self) -> int:
        return int(self.process["first_launch"])

    def stop(self) -> None:
        self.process["stop"] = 1

    def pauses(self) -> list[tuple[int, ...]]:
        """Gives those that have ended since it was last asked."""
        return self.new_rows("pauses", ("tid", "site", "begin", "end"))

    def outside_cuda(self, now_ns: int, busy: set[int]) -> set[int]:
        """Gives the threads that are in a pause, and those of the busy ones that are in no call."""
        rows = self.tables["threads"][: self.process["threads"]]
        is_paused = now_ns - int(self.process["last_queued"]) > PAUSE_NS
        tids = set(busy)
        launching = set(rows["tid"][rows["launches"].any(axis=1)].tolist())
        for tid, last_call, in_since in rows[["tid", "last_call", "in_since"]].tolist():
            if in_since or now_ns - last_call < PAUSE_NS:
                tids.discard(tid)
            elif is_paused and tid in launching:
                tids.add(tid)
        return tids

    def streaks(self) -> list[Streak]:
        """One that began before a restart keeps its rates."""
        streaks = []
        for row in fields_of(self.tables["streaks"].copy()):
            begin, end = max(row["begin"], self.since_ns), row["end"]
            if row["begin"] and end > begin:
                share = (end - begin) / (end - row["begin"])
                queued, wall_ns = (
                    ByPhase._make(round(share * count) for count in row[name])
                    for name in ("queued", "wall_ns")
                )
                streaks.append(Streak(begin, end, queued, wall_ns))
        return sorted(streaks, key=lambda streak: streak.begin)

    def collect(self) -> None:
        """Takes what is new in the rings, before they come round again."""
        work = self.early_work
        self.early_work = list(map(TracedWork._make, self.new_rows("work", TracedWork._fields)))
        for call in map(TracedCall._make, self.new_rows("calls", TracedCall._fields)):
            self.windows.setdefault(call.window, Window([], [])).calls.append(call)
        for named in map(TracedRange._make, self.new_rows("ranges", TracedRange._fields)):
            if (window := self.windows.get(named.window)) and len(window.ranges) < MAX_WORK:
                window.ranges.append(named)
        self.assign(work)
        self.windows = thinned(self.windows)
        end = int(self.process["text"])
        for line in bytes(self.text[self.read["text"] : end]).split(b"\n")[:-1]:
            self.take_description(json.loads(line.decode(errors="replace")))
        self.read["text"] = end

    def take_description(self, entry: dict[str, Any]) -> None:
        """A module's name comes before the first site that refers to it."""
        stack: PythonStack | NativeStack
        if "layout" in entry:
            self.layout = Layout(**entry["layout"])
            return
        if "site" not in entry:
            self.names.append(entry["text"])
            return
        if "python" in entry:
            stack = PythonStack.described(entry)
        else:
            stack = NativeStack([(self.names[n], at) for n, at in entry["native"] if n >= 0])
        self.sites.append(SiteDescription(entry["call"], entry["role"], entry["how"], stack))

    def assign(self, work: list[TracedWork]) -> None:
        """A call's row is written when it returns, which may be after its work has come back."""
        for window in self.windows.values() if work else ():
            numbers = [call.correlation for call in window.calls]
            first, last = min(numbers), max(numbers)
            window.work += [each for each in work if first <= each.correlation <= last]
            del window.work[MAX_WORK:]

    def new_rows(self, ring: str, columns: tuple[str, ...]) -> list[tuple[int, ...]]:
        table, end = self.tables[ring], int(self.process[ring])
        numbers = np.arange(max(self.read[ring], end - len(table)), end)
        is_whole = table["serial"][numbers % len(table)] == numbers + 1
        numbers = numbers[: len(numbers) if is_whole.all() else is_whole.argmin()]
        self.read[ring] = int(numbers[-1]) + 1 if len(numbers) else self.read[ring]
        return list(table[numbers % len(table)][list(columns)].tolist())

    def snapshot(self, now_ns: int, cpu_s: dict[int, float]) -> Snapshot:
        """Includes the calls that are under way, given each thread's CPU time since it began."""
        sites = self.tables["sites"][: len(self.sites)].copy()
        threads = self.tables["threads"][: self.process["threads"]].copy()
        phase = RUNNING if self.process["looping"] else START_UP
        for thread in threads[(threads["in_since"] > 0) & (threads["in_site"] < len(sites))]:
            if (wall := now_ns - thread["in_since"]) > 0 and thread["tid"] in cpu_s:
                site = sites[thread["in_site"]]
                cpu = np.clip(int(1e9 * cpu_s[thread["tid"]]) - thread["in_cpu"], 0, wall)
                site["calls"][phase] += 1
                site["wall_ns"][phase] += wall
                site["cpu_ns"][phase] += cpu
                site["lengths"][min(int(wall // 1000).bit_length(), 15)] += 1
                waits = self.sites[thread["in_site"]].role in WAITS
                total = threads["wait_cpu_ns" if waits else "other_cpu_ns"]
                total[threads["in_since"] == thread["in_since"], phase] += cpu
        return Snapshot(sites, threads, self.tables["process"].copy())

    def restart(self, now_ns: int, cpu_s: dict[int, float]) -> None:
        self.baseline = self.snapshot(now_ns, cpu_s)
        self.windows.clear()
        self.since_ns = now_ns

    def since_restart(self, now_ns: int, cpu_s: dict[int, float]) -> Snapshot:
        snapshot = self.snapshot(now_ns, cpu_s)
        for table, before in zip(snapshot, self.baseline or (), strict=False):
            for column in before.dtype.names or ():
                if column in PROCESS_COUNTS or before[column].ndim > 1:
                    table[column][: len(before)] -= before[column]
        return snapshot

    def threads(self, now_ns: int, cpu_s: dict[int, float]) -> list[ThreadCounts]:
        return [ThreadCounts(**row) for row in fields_of(self.since_restart(now_ns, cpu_s).threads)]

    def counts(self, now_ns: int, cpu_s: dict[int, float], symbols: Symbols) -> CudaCounts:
        self.collect()
        self.collect()  # Work is assigned to its window one collection late.
        snapshot = self.since_restart(now_ns, cpu_s)
        self.places += places_of([site.stack for site in self.sites[len(self.places) :]], symbols)
        described = zip(self.sites, self.places, fields_of(snapshot.sites), strict=True)
        windows = [window for _, window in sorted(self.windows.items())]
        used = {work.name for window in windows for work in window.work}
        used |= {named.name for window in windows for named in window.ranges}
        streams = self.tables["streams"][: self.process["streams"]].tolist()
        (process,) = fields_of(snapshot.process)
        del process["threads"], process["streams"], process["streaks"]  # The tables' lengths.
        return made(
            CudaCounts,
            **process,
            streaks=self.streaks(),
            threads=[ThreadCounts(**row) for row in fields_of(snapshot.threads)],
            streams=list(map(BlockingStream._make, streams)),
            sites=[made(CallCounts, **s._asdict(), place=at, **row) for s, at, row in described],
            windows=windows,
            names=symbols.demangled([name * (n in used) for n, name in enumerate(self.names)]),
        )
