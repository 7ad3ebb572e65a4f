"""Reads what tools/profile/ledger.hpp describes: a running process's counts, and its windows."""

import json
from pathlib import Path
from typing import Any

import numpy as np

Row = dict[str, Any]
CALL = ("window", "tid", "site", "begin", "end", "correlation")
WORK = ("name", "device", "stream", "begin", "end", "correlation", "pageable")
WAITS = ("sync", "event_sync", "query", "copy", "async_copy", "free")
COUNTS = (
    "launches",
    "rounds",
    "loads",
    "switching_ns",
)  # The other fields of a process are states.
START_UP, RUNNING, TRACED = range(3)
MAX_WINDOWS = 12
MAX_WORK = 8192  # In one window.


def rows_of(table: Any) -> list[Row]:
    columns = (table[name].tolist() for name in table.dtype.names)
    return [dict(zip(table.dtype.names, row, strict=True)) for row in zip(*columns, strict=True)]


class Ledger:
    def __init__(self, path: Path) -> None:
        self.pid = int(path.name.partition("-")[0])
        memory = np.memmap(path, np.uint8, "r+")
        layout = json.loads(bytes(memory[:4096]).partition(b"\n")[0])
        self.text = memory[layout.pop("text")[0] :]
        self.tables: dict[str, Any] = {}
        for table, (offset, count, size, *fields) in layout.items():
            formats = ["i8" if length == 1 else f"{length}i8" for _, length in fields]
            names = [name for name, _ in fields]
            row = np.dtype({"names": names, "formats": formats, "itemsize": size})
            self.tables[table] = np.frombuffer(memory, row, count, offset)
        self.process = self.tables["process"][0]
        self.sites: list[Row] = []
        self.names: list[str] = []
        self.windows: dict[int, Row] = {}
        self.stride = 1  # Every so-manieth window is kept, so that they span the run.
        self.read = {"text": 0, "calls": 0, "work": 0}
        self.early_work: list[list[int]] = []
        self.baseline: dict[str, Any] = {}

    def stop(self) -> None:
        self.process["stop"] = 1

    def collect(self) -> None:
        """Takes what is new in the rings, before they come round again."""
        work, self.early_work = self.early_work, self.new_rows("work", WORK)
        for call in self.new_rows("calls", CALL):
            if call[0] % self.stride == 0:
                self.windows.setdefault(call[0], {"calls": [], "work": []})["calls"].append(call)
        self.assign(work)
        while len(self.windows) > MAX_WINDOWS:
            self.stride *= 2
            self.windows = {n: kept for n, kept in self.windows.items() if n % self.stride == 0}
        end = int(self.process["text"])
        for line in bytes(self.text[self.read["text"] : end]).split(b"\n")[:-1]:
            entry = json.loads(line.decode(errors="replace"))
            if "site" in entry:
                self.sites.append(entry)
            else:
                self.names.append(entry["text"])
        self.read["text"] = end

    def assign(self, work: list[list[int]]) -> None:
        """A call's row is written when it returns, which may be after its work has come back."""
        for window in self.windows.values() if work else ():
            numbers = [call[-1] for call in window["calls"]]
            first, last = min(numbers), max(numbers)
            window["work"] += [row for row in work if first <= row[5] <= last]
            del window["work"][MAX_WORK:]

    def new_rows(self, ring: str, fields: tuple[str, ...]) -> list[list[int]]:
        table, end = self.tables[ring], int(self.process[ring])
        numbers = np.arange(max(self.read[ring], end - len(table)), end)
        is_whole = table["serial"][numbers % len(table)] == numbers + 1
        numbers = numbers[: len(numbers) if is_whole.all() else is_whole.argmin()]
        self.read[ring] = int(numbers[-1]) + 1 if len(numbers) else self.read[ring]
        return [list(row) for row in table[numbers % len(table)][list(fields)].tolist()]

    def counts(self, now_ns: int, cpu_s: dict[int, float]) -> dict[str, Any]:
        """With the calls that are under way, given each thread's CPU time since it began."""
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
                waits = self.sites[thread["in_site"]]["role"] in WAITS
                total = threads["wait_cpu_ns" if waits else "other_cpu_ns"]
                total[threads["in_since"] == thread["in_since"], phase] += cpu
        return {"sites": sites, "threads": threads, "process": self.tables["process"].copy()}

    def restart(self, now_ns: int, cpu_s: dict[int, float]) -> None:
        self.baseline = self.counts(now_ns, cpu_s)
        self.windows.clear()

    def since_restart(
        self, now_ns: int, cpu_s: dict[int, float], *wanted: str
    ) -> dict[str, list[Row]]:
        tables = self.counts(now_ns, cpu_s)
        for name, before in self.baseline.items():
            for column in before.dtype.names:
                if column in COUNTS or before[column].ndim > 1:
                    tables[name][column][: len(before)] -= before[column]
        return {
            name: rows_of(table) for name, table in tables.items() if name in (wanted or tables)
        }

    def blocking_streams(self) -> list[list[int]]:
        return [list(row) for row in self.tables["streams"][: self.process["streams"]].tolist()]
