from collections.abc import Container

from synclab.catalog import (
    TIMELINE,
    Axis,
    Lab,
    Lanes,
    Lines,
    Matrix,
    Panel,
    Series,
    gate_cell,
    size,
    table,
    words,
)
from synclab.results import Estimate, Finding, LabResult, Missing, Reading, number

LAB = Lab("01_memcpy", "When is cudaMemcpyAsync really asynchronous?")

CALLS = {"sync": "cudaMemcpy", "async": "cudaMemcpyAsync"}
MEMORIES = {"pageable": "first", "pinned": "second", "registered": "third", "device": "plain"}
PROGRAMS = {
    "as_asked": "As asked: Yield, cudaMemcpy into malloc memory",
    "as_answered": "As answered: Yield, cudaMemcpyAsync into malloc memory",
    "pinned": "With pinned memory",
    "pinned_blocking": "With pinned memory and BlockingSync",
}
SIZE = Axis("Size of the copy", log=True, kind="bytes")


def sweeps(lab: LabResult, route: str, metric: str) -> list[Series]:
    found = (
        (memory, look, lab.find("speed", call="async", route=route, memory=memory))
        for memory, look in MEMORIES.items()
    )
    return [Series.sweep(name, look, cases, "bytes", metric) for name, look, cases in found]


def largest_copy(
    lab: LabResult, route: str, memory: str, among: Container[str] | None = None
) -> tuple[str, Estimate]:
    cases = lab.find("speed", call="async", route=route, memory=memory)
    cases = [case for case in cases if among is None or case.params["bytes"] in among]
    if not cases:
        raise Missing(f"no {memory} copy was timed")
    return size(cases[-1].params["bytes"]), cases[-1]["gb_per_s"]


@LAB.figure("Which copies wait for the kernel ahead of them?", "Each cell was proved with a gate.")
def blocking(lab: LabResult) -> list[Panel]:
    cells = {}
    for case in lab.find("blocking"):
        call, route, memory, count = case.params.values()
        row = f"{CALLS[call]} {words(route)}" + ("" if memory == "device" else f", {memory}")
        cells[row, size(count)] = gate_cell(case)
    return [Matrix("", cells)]


@LAB.figure("How much faster does pinned memory copy?")
def bandwidth(lab: LabResult) -> list[Panel]:
    return [
        Lines(f"cudaMemcpyAsync {words(route)}", SIZE, Axis("GB/s"), sweeps(lab, route, "gb_per_s"))
        for route in ("to_device", "to_host")
    ]


@LAB.figure("On an idle GPU, how long does cudaMemcpyAsync keep the thread?")
def call_time(lab: LabResult) -> list[Panel]:
    time = Axis("Until the call returns (µs)", log=True)
    return [
        Lines(words(route).capitalize(), SIZE, time, sweeps(lab, route, "return_us"))
        for route in ("to_device", "to_host")
    ]


@LAB.figure("Where does the forum's program wait, and at what cost?", TIMELINE)
def thread_a(lab: LabResult) -> list[Panel]:
    return [
        Lanes(f"{PROGRAMS[case.params['program']]}: {case['cpu_pct'].value:.0f}% CPU", case.spans)
        for case in lab.find("thread_a")
    ]


LAB.headline(
    "A pinned copy of 16 MiB in (GB/s)",
    "speed/call:async/route:to_device/memory:pinned/bytes:16777216",
    "gb_per_s",
)


def bandwidths(lab: LabResult) -> tuple[str, dict[tuple[str, str], float]]:
    """The largest size that every way copied, and the GB/s of each route and kind of memory."""
    ways = [(r, memory) for r in ("to_device", "to_host") for memory in ("pageable", "pinned")]
    sizes = (lab.values("speed", "bytes", call="async", route=r, memory=m) for r, m in ways)
    shared = set.intersection(*map(set, sizes))  # Bandwidths compare only at one size.
    copies = {way: largest_copy(lab, *way, shared) for way in ways}
    return copies[ways[0]][0], {way: speed.value for way, (_, speed) in copies.items()}


@LAB.tip(Reading.TIME)
def pinning_pays(lab: LabResult) -> str:
    copied, speed = bandwidths(lab)
    up, down = (speed[r, "pinned"] / speed[r, "pageable"] for r in ("to_device", "to_host"))
    return (
        f"Pinned memory copies {copied} to the device {up:.1f} times as fast as pageable memory, "
        f"and back {down:.1f} times as fast."
    )


@LAB.summary
def pinning(lab: LabResult) -> str:
    copied, speed = bandwidths(lab)

    def row(route: str, label: str) -> list[str]:
        slow, fast = speed[route, "pageable"], speed[route, "pinned"]
        return [label, f"{number(slow)} GB/s", f"{number(fast)} GB/s", f"{fast / slow:.1f} times"]

    rows = [row("to_device", "To the device"), row("to_host", "To the host")]
    head = ["Direction", "Pageable", "Pinned", "Gain"]
    return f"The speed of a copy of {copied}:\n\n{table(head, rows)}"


@LAB.summary
def threshold(lab: LabResult) -> str:
    def waits(route: str) -> str:
        case = lab.case("threshold", route=route)
        if "blocks_from_kib" not in case.metrics:
            return f"does not wait at any size up to {size(1024 * case['free_up_to_kib'].value)}"
        kib = case["blocks_from_kib"].value
        return f"waits if it is {size(1024 * kib)} or larger" if kib else "waits at every size"

    return (
        f"With pageable memory, a `cudaMemcpyAsync` to the host {waits('to_host')}. "
        f"One to the device {waits('to_device')}."
    )


def copy_waits(lab: LabResult, program: str) -> Finding:
    case = lab.case("thread_a", program=program)
    return case.blocked("the copy waited").showing(case["copy_call_us"].named("time in the call"))


@LAB.claim(
    "A1",
    "cudaMemcpy from the device waits for an earlier kernel in a stream from cudaStreamCreate",
    Reading.ORDER,
    rule="Behind a gate in such a stream, the call returns only after the gate has given up.",
    holds="cudaMemcpy runs in the legacy default stream, which waits for every blocking stream.",
    fails="The copy did not wait, as happens when the default stream is the per-thread one.",
)
def memcpy_waits(lab: LabResult) -> Finding:
    return copy_waits(lab, "as_asked")


@LAB.claim(
    "A3",
    "The rewritten program's cudaMemcpyAsync into malloc memory returns before the kernel ends",
    Reading.ORDER,
    rule="The call returns while a gate still holds its stream.",
    holds="This driver queued the copy although its target is pageable.",
    fails="The GPU cannot write to pageable memory, so the calling thread has to wait for the data "
    "and move it there itself. The rewritten program waits just as the first one did.",
)
def answer_is_async(lab: LabResult) -> Finding:
    return ~copy_waits(lab, "as_answered")


@LAB.claim(
    "A4",
    "cudaMemcpyAsync into pinned memory returns before the kernel ends",
    Reading.ORDER,
    rule="The call returns while a gate still holds its stream.",
    holds="The GPU writes to pinned memory by itself, so the call only has to queue the copy.",
    fails="The call waited although it had only to queue the copy.",
)
def pinned_is_async(lab: LabResult) -> Finding:
    return ~copy_waits(lab, "pinned")
