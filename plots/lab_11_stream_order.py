from synclab.catalog import (
    Axis,
    Bar,
    Bars,
    Cell,
    Lab,
    Lines,
    Matrix,
    Panel,
    Series,
    count_cell,
    duration,
    table,
)
from synclab.results import Case, LabResult, number

LAB = Lab("11_stream_order", "How do you make one stream wait for another, and what goes wrong?")

LINKS = {
    "With an event": {
        "nothing": "no event",
        "event": "first, record, wait, second",
        "recorded_too_early": "recorded before the first kernel",
        "recorded_too_late": "recorded after the wait",
        "never_recorded": "never recorded",
        "again_before_wait": "recorded again elsewhere, before the wait",
        "again_after_wait": "recorded again elsewhere, after the wait",
    },
    "With a default stream: the first kernel's, then the second's": {
        "blocking_legacy": "blocking, then legacy",
        "legacy_blocking": "legacy, then blocking",
        "non_blocking_legacy": "non-blocking, then legacy",
        "blocking_per_thread": "blocking, then per-thread",
        "legacy_per_thread": "legacy, then per-thread",
    },
    "In a captured graph": {
        "fork_after": "fork after the first kernel",
        "fork_before": "fork before the first kernel",
        "join_before": "join before the second kernel",
        "join_after": "join after the second kernel",
    },
}
WAYS = {
    "one_stream": ("one stream (the control)", "plain"),
    "host": ("through the host", "first"),
    "event": ("by an event", "second"),
    "graph": ("as a graph's edge", "third"),
}
FREES = {
    "at_once": "freed at once, in its own stream",
    "after_event": "freed after an event of the reader",
    "in_reader": "freed in the reader's stream",
}
CALLS = {
    "launch": "a launch",
    "async_copy": "cudaMemcpyAsync",
    "stream_sync": "cudaStreamSynchronize",
    "stream_query": "cudaStreamQuery",
    "other_stream_sync": "a sync of another stream",
    "device_sync": "cudaDeviceSynchronize",
    "malloc": "cudaMalloc",
    "fork_without_join": "a fork with no join",
}
WORK = {
    "captured_stream": "a kernel in the captured stream",
    "forked_stream": "a kernel in a forked stream",
    "other_stream": "a kernel in another stream",
    "default_stream": "a kernel with no stream",
    "host_code": "a line of host code",
}
CHANGES = {
    "argument": "a kernel's argument",
    "pointer": "a copy's source pointer",
    "contents": "the data at that source",
}


def either(case: Case, metric: str, yes: str, no: str) -> Cell:
    return Cell(yes, dark=True) if case[metric].value else Cell(no, dark=False)


@LAB.figure("Does the second kernel wait for the first?", "Each cell was proved with a gate.")
def order(lab: LabResult) -> list[Panel]:
    def cells(links: dict[str, str]) -> dict[tuple[str, str], Cell]:
        return {
            (label, "the second kernel"): either(case, "waited", "waits", "does not wait")
            for link, label in links.items()
            for case in lab.find("order", link=link)
        }

    return [Matrix(title, cells(links)) for title, links in LINKS.items()]


@LAB.figure("What does a dependency between two streams add to each step?")
def cost(lab: LabResult) -> list[Panel]:
    def bars(kernel_us: str) -> list[Bar]:
        cases = lab.find("cost", kernel_us=kernel_us)
        return [Bar(*WAYS[case.params["way"]], case["gap_us"]) for case in cases]

    added = Axis("µs beyond the kernel's length", shared=True)
    lengths = lab.values("cost", "kernel_us")
    return [Bars(f"Kernels of {duration(us)}", added, bars(us)) for us in lengths]


@LAB.figure(
    "Do independent streams hold each other up?",
    "Each stream gets two kernels in a row. Times are the median of three tries in one process.",
)
def queues(lab: LabResult) -> list[Panel]:
    def series(metric: str) -> list[Series]:
        return [
            Series.sweep(label, look, lab.find("queues", queues=count), "streams", metric)
            for count, label, look in (
                (1, "1 queue", "first"),
                (8, "8 (the default)", "second"),
                (32, "32 queues", "third"),
            )
        ]

    streams = Axis("Streams", log=True, kind="count")
    at_once = Axis("Streams under way", log=True, kind="count")
    time = Axis("Time", log=True, kind="time")
    return [
        Lines("While no first kernel can end", streams, at_once, series("under_way")),
        Lines("Until all kernels of 1 ms have ended", streams, time, series("total_us")),
    ]


@LAB.figure("Does a high priority get a small kernel onto a full GPU sooner?")
def priority(lab: LabResult) -> list[Panel]:
    def bars(block_us: str) -> list[Bar]:
        return [
            Bar(f"{name} priority", look, case["latency_us"])
            for name, look in (("default", "first"), ("high", "third"))
            for case in lab.find("priority", priority=name, block_us=block_us)
        ]

    time = Axis("From its launch to its end", log=True, kind="time", shared=True)
    lengths = lab.values("priority", "block_us")
    return [Bars(f"Beside blocks of {duration(us)}", time, bars(us)) for us in lengths]


@LAB.figure(
    "Is memory safe to free while another stream has yet to read it?",
    "A gate holds the reader. Every try checks every word.",
)
def pool(lab: LabResult) -> list[Panel]:
    cells = {
        (FREES[c.params["free"]], "the reader's data"): count_cell(c) for c in lab.find("pool")
    }
    return [Matrix("", cells)]


@LAB.figure("What does a capture refuse, miss and remember?", "Dark cells are the traps.")
def capture(lab: LabResult) -> list[Panel]:
    broken = {
        (CALLS[case.params["call"]], "the capture"): either(case, "broken", "breaks", "goes on")
        for case in lab.find("breaks")
    }
    escaped = {
        (WORK[case.params["work"]], column): Cell(
            "runs" if case[metric].value else "does not run", dark=bool(case[metric].value) == trap
        )
        for case in lab.find("escapes")
        for column, metric, trap in (
            ("during the capture", "ran_at_capture", True),
            ("in a replay", "ran_at_replay", False),
        )
    }
    kept = {
        (CHANGES[case.params["change"]], "a replay uses"): Cell(
            "the new value" if case["sees_change"].value else "the old value",
            dark=not case["sees_change"].value,
        )
        for case in lab.find("remembers")
    }
    return [
        Matrix("Calls during a capture", broken),
        Matrix("Work that is issued during a capture", escaped),
        Matrix("Changes after a capture", kept),
    ]


LAB.headline("A dependency by an event (µs)", "cost/way:event/kernel_us:20", "gap_us")


@LAB.summary
def dependency(lab: LabResult) -> str:
    rows = [
        [label.capitalize(), duration(lab.case("cost", way=way, kernel_us=20)["gap_us"].value)]
        for way, (label, _) in WAYS.items()
    ]
    head = ["The dependency", "It costs"]
    return f"A kernel of 20 µs depends on the one before:\n\n{table(head, rows)}"


@LAB.summary
def hardware_queues(lab: LabResult) -> str:
    case = lab.case("queues", queues=8, streams=64)
    return (
        f"With the default eight hardware queues, {number(case['under_way'].value)} of 64 streams "
        f"got under way. Their two kernels of 1 ms each took {duration(case['total_us'].value)}."
    )


@LAB.summary
def priorities(lab: LabResult) -> str:
    rows = [
        [duration(us), name, duration(case["latency_us"].value)]
        for name, us in (("default", 50), ("high", 50), ("high", 5000))
        for case in [lab.case("priority", priority=name, block_us=us)]
    ]
    head = ["Each of the other blocks takes", "Its priority", "It is done after"]
    return f"A small kernel is launched on a full GPU:\n\n{table(head, rows)}"
