"""Reads what the library wrote in each process, and makes one report of it.

tools/races/library/findings.cpp is the other side.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from synclab.injection.accept import Accepted
from synclab.races.advice import DEFAULT_STREAM, advice_for
from synclab.races.gaps import GAPS, sentence_for
from synclab.races.model import FORMAT, GENERATOR, Access, Gap, Race, Report, Step
from synclab.stacks.frames import Place
from synclab.stacks.places import NativeStack, PythonStack, places_of
from synclab.stacks.symbols import Symbols

Entry = dict[str, Any]
PER_THREAD = 2  # cudaStreamPerThread.
MAX_PLACES = 20
SPELT_OTHERWISE = {"cudaCtxSynchronize": "cudaDeviceSynchronize"}


def stream_name(stream: Entry) -> str:
    if stream["kind"] in ("host", "legacy"):
        return "the host" if stream["kind"] == "host" else DEFAULT_STREAM
    return f"{'per-thread ' * (stream['handle'] == PER_THREAD)}stream {stream['number']}"


def call_name(name: str) -> str:
    """The runtime's name for a call of the driver's, which is the one that most programs write."""
    name = re.sub(r"^cu(?=[A-Z])", "cuda", re.sub(r"(_v\d)?(_pt\w+)?$", "", name))
    return SPELT_OTHERWISE.get(name, re.sub(r"WithFlags|[HD]to[HD]", "", name))


class Process:
    def __init__(self, content: Entry, symbols: Symbols, has_work: bool = True) -> None:
        self.content, self.symbols, self.has_work = content, symbols, has_work
        modules = content["modules"]
        stacks = [
            PythonStack.described(site)
            if "python" in site
            else NativeStack(
                [
                    (modules[at], address)
                    for at, address in site["native"]
                    if "libsanitizer" not in modules[at]
                ]
            )
            for site in content["sites"].values()
        ]
        self.places = dict(zip(map(int, content["sites"]), places_of(stacks, symbols), strict=True))
        self.in_python = {int(key) for key, site in content["sites"].items() if "python" in site}

    def name(self, name: str) -> str:
        return self.symbols.demangled([name])[0]

    def site(self, number: int) -> str:
        return self.places[number].site if number else ""

    def access(self, entry: Entry) -> Access:
        place = self.places[entry["site"]]
        return Access(
            place.site,
            place.file,
            place.line,
            place.function,
            place.source,
            [f"{caller.site} in {caller.function}" for caller in place.callers],
            place.beneath,
            entry["kind"],
            self.name(entry["name"]),
            entry["use"],
            stream_name(entry["stream"]),
            self.site(entry["replayed"]),
        )

    def buffer(self, entry: Entry) -> str:
        if not entry["bytes"]:
            return "It is memory whose allocation was not seen."
        text = "It is at byte {offset:,} of {bytes:,} bytes of {memory} memory".format(**entry)
        place = self.places[entry["site"]]
        if not place.line:
            return f"{text}."
        if self.content["framework"]:
            return f"{text}, which the framework's pool took at {place.site}."
        return f"{text}, allocated at {place.site}."

    def steps(self, race: Entry) -> Iterator[Step]:
        ours = {race[side]["serial"]: race[side] for side in ("first", "second")}
        for step in race["order"]:
            what = self.name(step["name"]) if step["is_work"] else call_name(step["name"])
            if step["waits_for"]["number"]:
                what += f", for {stream_name(step['waits_for'])}"
            if access := ours.get(step["serial"]):
                what = f"{what}: {access['use']}" if what else access["use"]
            site, is_ours = self.site(step["site"]), step["serial"] in ours
            yield Step(stream_name(step["stream"]), what, site, step["skipped"], is_ours)

    def entries(self) -> list[Entry]:
        """Leaves out OpenMP's threads: each does a part of a Python line, and knows no line."""
        races = self.content["races"]
        by_host = [race for race in races if race["second"]["kind"] == "host"]
        with_line = {r["first"]["site"] for r in by_host if r["second"]["site"] in self.in_python}

        def is_workers_share(race: Entry) -> bool:
            second = race["second"]
            has_no_line = second["kind"] == "host" and second["site"] not in self.in_python
            return has_no_line and race["first"]["site"] in with_line

        return [race for race in races if not is_workers_share(race)]

    def races(self) -> Iterator[tuple[Race, list[Place]]]:
        for entry in self.entries():
            sides = [entry["first"], entry["second"]]
            first, second = map(self.access, sides)
            in_one_graph = 0 != sides[0]["replay"] == sides[1]["replay"]
            advice = advice_for(first, second, self.content["framework"], in_one_graph)
            buffer, order = self.buffer(entry["buffer"]), list(self.steps(entry))
            places = [self.places[side[key]] for side in sides for key in ("site", "replayed")]
            yield Race(first, second, entry["count"], buffer, *advice, order), places

    def gaps(self) -> Iterator[tuple[str, int, str]]:
        for gap in self.content["not_seen"]:
            sites = " and ".join(filter(None, map(self.site, (gap["site"], gap["other"]))))
            name = self.name(gap["name"])
            yield (
                gap["reason"],
                gap["count"],
                f"{sites} ({name})" if sites and name else sites or name,
            )
        if not self.content["ended"] and self.has_work:
            yield "cut_short", 1, f"process {self.content['pid']}"


def read_processes(folder: Path, symbols: Symbols) -> list[Process]:
    def read(file: Path) -> Process:
        used = file.with_suffix(".used")
        has_work = not used.exists() or used.read_bytes() != b"0"
        return Process(json.loads(file.read_text("utf-8", "surrogateescape")), symbols, has_work)

    return [*map(read, sorted(folder.glob("*.json")))]


def races_of(processes: list[Process], accepted: Accepted) -> tuple[list[Race], list[Race]]:
    """One pair of lines is one race, whichever came first. The second list is the accepted."""
    lists: tuple[dict[frozenset[str], Race], ...] = ({}, {})
    for process in processes:
        for race, places in process.races():
            known = lists[any(map(accepted.has, places))]
            same = known.setdefault(frozenset([race.first.site, race.second.site]), race)
            if same is not race:
                same.count += race.count
    return list(lists[0].values()), list(lists[1].values())


def gaps_of(processes: list[Process], sees_more: bool) -> list[Gap]:
    gaps = {reason: Gap(reason, sentence_for(reason, sees_more), 0, []) for reason in GAPS}
    for process in processes:
        for reason, count, place in process.gaps():
            gap = gaps[reason]
            gap.count += count
            if place and place not in gap.places and len(gap.places) < MAX_PLACES:
                gap.places.append(place)
    return [gap for gap in gaps.values() if gap.count]


def report_of(
    processes: list[Process],
    command: str,
    status: int | None,
    gpu: str,
    sees_more: bool,
    accepted: Accepted,
) -> Report:
    kernels, copies, repeats = (
        sum(process.content[key] for process in processes)
        for key in ("kernels", "copies", "repeats")
    )
    return Report(
        GENERATOR,
        FORMAT,
        command,
        status,
        gpu,
        len(processes),
        kernels,
        copies,
        repeats,
        *races_of(processes, accepted),
        gaps_of(processes, sees_more),
    )
