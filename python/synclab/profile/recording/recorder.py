"""Samples a program while it runs, and gives a recording of it so far, at any time."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from synclab.profile.recording.ended_processes import EndedProcesses
from synclab.profile.recording.model import OutsideCuda, Process, Recording, Throttling, UnseenCpu
from synclab.profile.recording.process_tree import ProcessMeter, ProcessTree
from synclab.profile.recording.quota import find_quota
from synclab.profile.recording.samples import Samples
from synclab.profile.recording.shared_counters import SharedCounters
from synclab.stacks.cells import Cell, in_cells
from synclab.stacks.frames import short_path
from synclab.stacks.symbols import Symbols

MAX_HISTORY = 256
Entry = TypeVar("Entry", OutsideCuda, UnseenCpu)


def is_due(history: list[OutsideCuda] | list[UnseenCpu], now_ns: int) -> bool:
    """A history's entries are evenly spaced, and further apart as time goes by."""
    return not history or MAX_HISTORY * (now_ns - history[-1][0]) > 2 * (now_ns - history[0][0])


def add_entry(history: list[Entry], entry: Entry) -> None:
    history.append(entry)
    if len(history) > MAX_HISTORY:
        gaps = [after[0] - before[0] for before, after in zip(history, history[2:], strict=False)]
        del history[1 + gaps.index(min(gaps))]


@dataclass
class LiveProcess:
    meter: ProcessMeter
    counters: SharedCounters | None = None
    history: list[OutsideCuda] = field(default_factory=list)
    when_last_active: OutsideCuda = field(default_factory=lambda: OutsideCuda(0, {}))
    launches: int = 0
    samples: Samples | None = None
    cells: dict[str, Cell] = field(default_factory=dict)

    def cpu_s(self) -> dict[int, float]:
        return {tid: thread.cpu_s for tid, thread in self.meter.readings.items()}

    def glance(self) -> None:
        if self.samples and self.samples.reader:
            now_ns, busy = time.monotonic_ns(), self.meter.busy
            if tids := self.counters.outside_cuda(now_ns, busy) if self.counters else busy:
                self.samples.take(tids)

    def note_history(self, now_ns: int) -> None:
        launches = self.counters.launches if self.counters else 0
        is_wanted = is_due(self.history, now_ns)
        if not is_wanted and launches == self.launches:
            return
        threads = [*self.meter.threads.values(), *self.meter.ended_threads]
        outside = {thread.tid: thread.cpu_s for thread in threads if thread.tid and thread.cpu_s}
        for counts in self.counters.threads(now_ns, self.cpu_s()) if self.counters else ():
            if counts.tid in outside:
                outside[counts.tid] -= counts.in_cuda_ns / 1e9
        entry = OutsideCuda(now_ns, {tid: round(cpu_s, 3) for tid, cpu_s in outside.items()})
        if is_wanted:
            add_entry(self.history, entry)
        if launches != self.launches:
            self.launches, self.when_last_active = launches, entry

    def restart(self, now_ns: int) -> None:
        self.meter.restart()
        self.history, self.when_last_active = [], OutsideCuda(0, {})
        if self.samples:
            self.samples.samples.clear()
        if self.counters:
            self.counters.restart(now_ns, self.cpu_s())

    def recorded(self, now_ns: int, symbols: Symbols, has_ended: bool = False) -> Process:
        meter, samples, cells = self.meter, self.samples, self.cells
        cuda = self.counters.counts(now_ns, self.cpu_s(), symbols) if self.counters else None
        for site in cuda.sites if cuda else ():
            site.place = in_cells(site.place, cells)
        for stack in samples.stacks if samples else ():
            stack.place = in_cells(stack.place, cells)
            stack.asks_loader = stack.asks_loader and in_cells(stack.asks_loader, cells)
        return Process(
            pid=meter.pid,
            name=meter.name,
            cpu_s=meter.cpu_s,
            children_s=meter.children_s,
            has_ended=has_ended,
            history=self.history,
            when_last_active=self.when_last_active,
            libraries=sorted(meter.libraries),
            threads=[replace(thread) for thread in [*meter.threads.values(), *meter.ended_threads]],
            cuda=cuda,
            frameworks=sorted(meter.frameworks),
            samples=list(samples.samples) if samples else [],
            stacks=list(samples.stacks) if samples else [],
        )


class Recorder:
    """With a `folder` for shared counters it follows this process's children, or else `pid`."""

    def __init__(self, pid: int, folder: Path | None) -> None:
        self.tree = ProcessTree(os.getpid() if folder else pid)
        self.folder = folder
        self.symbols = Symbols()
        self.live: dict[int, LiveProcess] = {}
        self.ended = EndedProcesses()
        self.first_launch_ns = 0
        self.unseen_history: list[UnseenCpu] = []
        self.reaped_s = self.total_s = self.total_before_s = 0.0
        self.began_ns = self.sampled_ns = time.monotonic_ns()
        self.quota = find_quota(pid)
        self.throttled = self.throttled_before = self.quota.throttled() if self.quota else (0, 0.0)

    def sample(self) -> None:
        arrived = list(self.folder.glob("*.bin")) if self.folder else []
        gone = self.tree.sample()
        self.sampled_ns = time.monotonic_ns()
        for path in sorted(arrived, key=lambda path: int(path.stem.partition("-")[2])):
            counters = SharedCounters(path)
            path.unlink()  # The mapping stays, and a kill now leaves no large file.
            if (pid := counters.pid) not in self.live:
                if not (meter := self.tree.live.get(pid)):  # It was too brief to see.
                    gone.append(meter := ProcessMeter(pid, 0, "unknown"))
                self.live[pid] = LiveProcess(meter)
            if self.live[pid].counters:  # It has become another program, with exec.
                self.retire(meter := self.live[pid].meter)
                meter.restart()
                self.live[pid] = LiveProcess(meter)
            self.live[pid].counters = counters
            self.live[pid].meter.read_libraries()
        self.read_cells()
        for counters in self.all_counters():
            counters.collect()
            self.first_launch_ns = self.first_launch_ns or counters.first_launch_ns
        for process in self.live.values():
            self.follow_python(process)
        for meter in gone:
            self.retire(meter)
        for pid, meter in self.tree.live.items():
            process = self.live.setdefault(pid, LiveProcess(meter))
            if self.first_launch_ns:
                process.note_history(self.sampled_ns)
        if self.folder or self.tree.root in self.tree.live:
            self.total_s = self.tree.cpu_s + self.reaped_s
        if self.first_launch_ns and is_due(self.unseen_history, self.sampled_ns):
            seen_s = sum(each.cpu_s for each in self.ended.kept)
            seen_s += sum(meter.cpu_s for meter in self.tree.live.values())
            unseen_s = self.total_s - self.total_before_s - seen_s
            add_entry(self.unseen_history, UnseenCpu(self.sampled_ns, unseen_s))
        if self.quota:
            self.throttled = max(self.throttled, self.quota.throttled())

    def read_cells(self) -> None:
        for path in self.folder.glob("*.cells") if self.folder else ():
            with suppress(OSError, ValueError, KeyError):
                cells = json.loads((taken := path.rename(path.with_suffix(".taken"))).read_bytes())
                taken.unlink()
                self.live[int(path.stem)].cells = {short_path(f): Cell(*cells[f]) for f in cells}

    def follow_python(self, process: LiveProcess) -> None:
        """A forked worker has its parent's interpreter, at the same addresses."""
        parent = self.live.get(process.meter.parent)
        layout = parent.samples.layout if parent and parent.samples else None
        layout = process.counters.layout if process.counters else layout
        if layout and not (process.samples and process.samples.layout is layout):
            if process.samples:
                process.samples.close()
            process.samples = Samples(process.meter.pid, layout)
        if process.samples and process.counters:
            process.samples.place_in_pauses(process.counters.pauses())

    def glance(self) -> None:
        """Takes the samples of Python's stacks, which are cheap enough to take more often."""
        for process in self.live.values() if self.first_launch_ns else ():
            process.glance()

    def has_arrival(self) -> bool:
        return bool(self.folder and any(self.folder.glob("*.bin")))

    def range_marks(self) -> list[int]:
        """Gives 1 for each process that is inside its capture range, and 2 for each after it."""
        marks = (int(counters.process["range_marks"]) for counters in self.all_counters())
        return list(filter(None, marks))

    def release_range_marks(self, most: int) -> None:
        """A process waits at the mark until the CPU has been read."""
        for counters in self.all_counters():
            counters.process["range_marks_seen"] = most

    def all_counters(self) -> list[SharedCounters]:
        return [process.counters for process in self.live.values() if process.counters]

    def retire(self, meter: ProcessMeter) -> None:
        process = self.live.pop(meter.pid, LiveProcess(meter))
        self.ended.add(process.recorded(self.sampled_ns, self.symbols, has_ended=True))
        if process.samples:
            process.samples.close()

    def restart(self) -> None:
        """Forgets what came before the last sample."""
        self.began_ns, self.total_before_s = self.sampled_ns, self.total_s
        self.throttled_before, self.unseen_history = self.throttled, []
        self.ended = EndedProcesses()
        for process in self.live.values():
            process.restart(self.sampled_ns)

    def stop(self) -> None:
        for counters in self.all_counters():
            counters.stop()
        for process in self.live.values():
            if process.samples:
                process.samples.close()

    def throttling(self) -> Throttling | None:
        if not self.quota:
            return None
        periods, seconds = (
            a - b for a, b in zip(self.throttled, self.throttled_before, strict=True)
        )
        return Throttling(self.quota.cores, min(seconds, periods * self.quota.period_s))

    def recording(self, ended_ns: int = 0) -> Recording:
        live = (process.recorded(self.sampled_ns, self.symbols) for process in self.live.values())
        return Recording(
            began_ns=self.began_ns,
            ended_ns=max(ended_ns or self.sampled_ns, self.began_ns),
            cpu_s=max(self.total_s - self.total_before_s, 0),
            unseen_history=self.unseen_history,
            attached=not self.folder,
            left_out=self.ended.left_out,
            quota=self.throttling(),
            processes=[*live, *self.ended.processes()],
        )
