"""Samples a program while it runs, and gives a recording of it so far, at any time."""

import os
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from synclab.profile.cpu import Process, Tree
from synclab.profile.ended import Ended
from synclab.profile.ledger import Ledger, Row
from synclab.profile.quota import find_quota
from synclab.profile.symbols import Symbols

IN_CUDA = ("launch_ns", "between_ns", "wait_cpu_ns", "other_cpu_ns", "own_ns")


@dataclass
class Watched:
    process: Process
    ledger: Ledger | None = None
    places: list[Row] = field(default_factory=list)
    # Each thread's CPU outside CUDA: when, and seconds by thread. It thins out as time goes by.
    history: list[tuple[int, dict[str, float]]] = field(default_factory=list)
    when_last_active: tuple[int, dict[str, float]] = field(default_factory=lambda: (0, {}))
    launches: int = 0

    def cpu_s(self) -> dict[int, float]:
        return {tid: thread.cpu_s for tid, thread in self.process.readings.items()}

    def note_history(self, now_ns: int, first_ns: int) -> None:
        """`first_ns` is the first launch of any process."""
        launches = int(self.ledger.process["launches"]) if self.ledger else 0
        is_due = not self.history or now_ns - first_ns > 1.15 * (self.history[-1][0] - first_ns)
        if not is_due and launches == self.launches:
            return
        threads = [*self.process.threads.values(), *self.process.ended_threads]
        outside = {str(t.tid): t.cpu_s for t in threads if t.tid and t.cpu_s}
        if self.ledger:
            for row in self.ledger.since_restart(now_ns, self.cpu_s(), "threads")["threads"]:
                if str(row["tid"]) in outside:
                    outside[str(row["tid"])] -= sum(sum(row[key]) for key in IN_CUDA) / 1e9
        outside = {tid: round(cpu_s, 3) for tid, cpu_s in outside.items()}
        self.history += [(now_ns, outside)] if is_due else []
        if launches != self.launches:
            self.launches, self.when_last_active = launches, (now_ns, outside)


class Recorder:
    """With a `folder` for ledgers it follows this process's children, and otherwise `pid`."""

    def __init__(self, pid: int, folder: Path | None) -> None:
        self.tree = Tree(os.getpid() if folder else pid)
        self.folder = folder
        self.symbols = Symbols()
        self.live: dict[int, Watched] = {}
        self.ended = Ended()
        self.first_launch_ns = 0
        self.unseen_history: list[tuple[int, float]] = []  # The CPU of processes too brief to see.
        self.reaped_s = self.total_s = self.total_before_s = 0.0
        self.began_ns = self.sampled_ns = time.monotonic_ns()
        self.quota = find_quota(pid)
        self.throttled = self.throttled_before = self.quota.throttled() if self.quota else (0, 0.0)

    def sample(self) -> None:
        arrived = list(self.folder.glob("*.bin")) if self.folder else []
        gone = self.tree.sample()
        self.sampled_ns = time.monotonic_ns()
        for path in sorted(arrived, key=lambda path: int(path.stem.partition("-")[2])):
            ledger = Ledger(path)
            path.unlink()  # The mapping stays, and a kill now leaves no large file.
            if ledger.pid not in self.live:
                if not (process := self.tree.live.get(ledger.pid)):  # It was too brief to see.
                    gone.append(process := Process(ledger.pid, 0, "unknown"))
                self.live[ledger.pid] = Watched(process)
            if self.live[ledger.pid].ledger:  # It has become another program, with exec.
                process = self.retire(self.live[ledger.pid].process)
                process.restart()
                self.live[ledger.pid] = Watched(process)
            self.live[ledger.pid].ledger = ledger
        for ledger in filter(None, (watched.ledger for watched in self.live.values())):
            ledger.collect()
            self.first_launch_ns = self.first_launch_ns or int(ledger.process["first_launch"])
        for process in gone:
            self.retire(process)
        for pid, process in self.tree.live.items():
            watched = self.live.setdefault(pid, Watched(process))
            if self.first_launch_ns:
                watched.note_history(self.sampled_ns, self.first_launch_ns)
        if self.folder or self.tree.root in self.tree.live:
            self.total_s = self.tree.cpu_s + self.reaped_s
        history, since_ns = self.unseen_history, self.sampled_ns - self.first_launch_ns
        if self.first_launch_ns and (
            not history or since_ns > 1.15 * (history[-1][0] - self.first_launch_ns)
        ):
            seen_s = self.ended.cpu_s + sum(process.cpu_s for process in self.tree.live.values())
            history.append((self.sampled_ns, self.total_s - self.total_before_s - seen_s))
        if self.quota:
            self.throttled = max(self.throttled, self.quota.throttled())

    def retire(self, process: Process) -> Process:
        row = self.row_of(self.live.pop(process.pid, Watched(process)))
        self.ended.add(row | {"has_ended": True})
        return process

    def restart(self) -> None:
        """Forgets what came before the last sample."""
        self.began_ns, self.total_before_s = self.sampled_ns, self.total_s
        self.throttled_before, self.ended, self.unseen_history = self.throttled, Ended(), []
        for watched in self.live.values():
            watched.process.restart()
            watched.history, watched.when_last_active = [], (0, {})
            if watched.ledger:
                watched.ledger.restart(self.sampled_ns, watched.cpu_s())

    def stop(self) -> None:
        for watched in self.live.values():
            if watched.ledger:
                watched.ledger.stop()

    def cuda_of(self, watched: Watched, ledger: Ledger) -> Row:
        ledger.collect()
        ledger.collect()
        tables = ledger.since_restart(self.sampled_ns, watched.cpu_s())
        watched.places += self.symbols.places(ledger.sites[len(watched.places) :], ledger.names)
        described = zip(ledger.sites, watched.places, tables["sites"], strict=True)
        sites = [
            {key: site[key] for key in ("call", "role", "how")} | {"place": place} | counts
            for site, place, counts in described
        ]
        windows = [window for _, window in sorted(ledger.windows.items())]
        used = {row[0] for window in windows for row in window["work"]}
        names = [name if number in used else "" for number, name in enumerate(ledger.names)]
        return tables["process"][0] | {
            "threads": tables["threads"],
            "sites": sites,
            "windows": windows,
            "names": self.symbols.demangled(names),
            "streams": ledger.blocking_streams(),
        }

    def row_of(self, watched: Watched) -> Row:
        process = watched.process
        threads = list(map(asdict, [*process.threads.values(), *process.ended_threads]))
        return {
            "pid": process.pid,
            "name": process.name,
            "cpu_s": process.cpu_s,
            "children_s": process.children_s,
            "has_ended": False,
            "history": watched.history,
            "when_last_active": watched.when_last_active,
            "libraries": sorted(process.libraries),
            "threads": threads,
            "cuda": watched.ledger and self.cuda_of(watched, watched.ledger),
        }

    def recording(self, ended_ns: int = 0) -> Row:
        periods, seconds = (
            a - b for a, b in zip(self.throttled, self.throttled_before, strict=True)
        )
        return {
            "began_ns": self.began_ns,
            "ended_ns": max(ended_ns or self.sampled_ns, self.began_ns),
            "cpu_s": max(self.total_s - self.total_before_s, 0),
            "unseen_history": self.unseen_history,
            "attached": not self.folder,
            "left_out": self.ended.left_out,
            "quota": self.quota
            and {
                "cores": self.quota.cores,
                "throttled_s": min(seconds, periods * self.quota.period_s),
            },
            "processes": [*map(self.row_of, self.live.values()), *self.ended.rows()],
        }
