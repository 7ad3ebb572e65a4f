import math
from itertools import pairwise

import numpy as np

from synclab.catalog import (
    SAMPLED,
    TIMELINE,
    Axis,
    Bar,
    Bars,
    Lab,
    Lanes,
    Lines,
    Panel,
    Point,
    Series,
    duration,
    size,
    table,
)
from synclab.results import Estimate, Finding, LabResult, Missing, Reading, number

LAB = Lab("05_launch_overhead", "What does a launch cost, and when does that start to matter?")

WAYS = {
    "sync_each": ("a sync after each", "first"),
    "queued": ("queued", "second"),
    "graph": ("as a graph", "third"),
}
LAUNCHES = Axis("Launches that share 10 ms of work", log=True)


def by_way(lab: LabResult, metric: str) -> list[Series]:
    return [
        Series.sweep(label, look, lab.find("split", way=way), "launches", metric)
        for way, (label, look) in WAYS.items()
    ]


def launch_cost(lab: LabResult, way: str) -> Estimate:
    """The slope of total time against launches, fitted in each repetition.

    It is fitted up to 1,000 launches. Beyond that, queued kernels are shorter than a launch call,
    and the time follows the host's pace instead.
    """
    cases = [case for case in lab.find("split", way=way) if int(case.params["launches"]) <= 1000]
    if len(cases) < 3:
        raise Missing("too few counts of launches were run to fit a line")
    counts = [int(case.params["launches"]) for case in cases]
    repetitions = zip(*(case["total_us"].values for case in cases), strict=False)
    slopes = tuple(float(np.polyfit(counts, totals, 1)[0]) for totals in repetitions)
    return Estimate(WAYS[way][0], slopes, " µs")


def tenth_lost_below_us(lab: LabResult, way: str) -> float:
    """The kernel length at which overhead is 10% of the total, between the two nearest runs."""
    curve = [
        (work / int(case.params["launches"]), max(case["total_us"].value / work - 1, 1e-9))
        for case in lab.find("split", way=way)
        for work in [case["work_us"].value]
    ]
    for (longer, less), (shorter, more) in pairwise(curve):
        if less <= 1 / 9 < more:
            return longer * math.pow(shorter / longer, math.log(1 / 9 / less, more / less))
    raise Missing("the overhead does not cross 10% between the lengths that were run")


def replays_to_repay(lab: LabResult, launches: int) -> int | None:
    graph = lab.case("split", way="graph", launches=launches)
    queued = lab.case("split", way="queued", launches=launches)
    saved = queued["total_us"].value - graph["total_us"].value
    return math.ceil(graph["build_us"].value / saved) if saved > 0 else None


@LAB.figure("What does it cost to split the same work into many launches?")
def split(lab: LabResult) -> list[Panel]:
    time = Axis("Time", log=True, kind="time")
    return [
        Lines("Until the work is done", LAUNCHES, time, by_way(lab, "total_us")),
        Lines("Until the host has issued it", LAUNCHES, time, by_way(lab, "issue_us")),
    ]


@LAB.figure("What does one launch cost?")
def one_launch(lab: LabResult) -> list[Panel]:
    empty = [Bar(*WAYS[case.params["way"]], case["per_launch_us"]) for case in lab.find("empty")]
    sizes = [Bar(size(c.params["bytes"]), "second", c["issue_us"]) for c in lab.find("arguments")]
    return [
        Bars("An empty kernel", Axis("µs a kernel"), empty),
        Bars("The launch call, by the size of its arguments", Axis("µs a call"), sizes),
    ]


@LAB.figure("Where does the time go, for ten kernels of 5 µs?", TIMELINE)
def timeline(lab: LabResult) -> list[Panel]:
    return [Lanes(WAYS[c.params["way"]][0].capitalize(), c.spans) for c in lab.find("timeline")]


@LAB.figure("Is a launch slower after a pause?", f"{SAMPLED} Pauses from 1 s on are sampled once.")
def rest(lab: LabResult) -> list[Panel]:
    def series(metric: str) -> list[Series]:
        return [
            Series(
                f"host {host}",
                look,
                [
                    Point.sampled(float(c.params["rest_us"]), c, metric)
                    for c in lab.find("rest", host=host)
                ],
            )
            for host, look in (("asleep", "first"), ("computing", "second"))
        ]

    pause = Axis("The pause", log=True, kind="time")
    time = Axis("Time", log=True, kind="time", shared=True)
    return [
        Lines("The launch call", pause, time, series("launch_us")),
        Lines("An empty kernel, with its sync", pause, time, series("round_trip_us")),
    ]


LAB.headline("A queued launch (µs)", "empty/way:queued", "per_launch_us")


@LAB.tip(Reading.TIME)
@LAB.summary
def graph_pays(lab: LabResult) -> str:
    replays = replays_to_repay(lab, 1000)
    build_ms = lab.case("split", way="graph", launches=1000)["build_us"].value / 1000
    built = f"A graph of 1,000 kernels of 10 µs takes {number(build_ms)} ms to build"
    if replays is None:
        return f"{built}. It is no faster than queueing them."
    return f"{built}. It saves that time in {replays} replay{'s' * (replays != 1)}."


@LAB.summary
def fitted_cost(lab: LabResult) -> str:
    rows = [
        [
            label.capitalize(),
            f"{number(launch_cost(lab, way).value)} µs",
            f"{number(tenth_lost_below_us(lab, way))} µs",
        ]
        for way, (label, _) in WAYS.items()
    ]
    head = ["Way", "One more launch adds", "Overhead is over 10% for kernels under"]
    return f"The cost of a launch, from a straight line through the times:\n\n{table(head, rows)}"


@LAB.tip(Reading.TIME)
def overhead_matters(lab: LabResult) -> str:
    each, queued, graph = (number(tenth_lost_below_us(lab, way)) for way in WAYS)
    return (
        f"Queued kernels that are shorter than {queued} µs lose over 10% of the time to overhead. "
        f"With a sync after each, that limit is {each} µs. In a graph, it is {graph} µs."
    )


@LAB.summary
def queue_depth(lab: LabResult) -> str:
    return f"A launch blocks once {number(lab.case('depth')['queued'].value)} are queued."


@LAB.summary
def scaled_depth(lab: LabResult) -> str:
    rows = [[str(c.params["scale"]), number(c["queued"].value)] for c in lab.find("scaled")]
    if not rows:
        raise Missing("the queue was not scaled")
    head = ["`CUDA_SCALE_LAUNCH_QUEUES`", "Launches that fit"]
    return f"An environment variable sets the size of the queue:\n\n{table(head, rows)}"


@LAB.summary
def after_rest(lab: LabResult) -> str:
    rows = [
        [label, duration(lab.case("rest", host=host, rest_us=rest_us)["launch_us"].value)]
        for label, host, rest_us in (
            ("Right after a sync", "computing", 10),
            ("After 100 ms of computing", "computing", 100_000),
            ("After 100 ms of sleep", "asleep", 100_000),
        )
    ]
    return f"The time of one launch call:\n\n{table(['When', 'The call takes'], rows)}"


def launch_waits(lab: LabResult) -> Finding:
    return lab.case("returns").blocked("the launch waited")


@LAB.claim(
    "A5",
    "A launch returns before its kernel ends",
    Reading.ORDER,
    rule="The launch returns while a gate still keeps its kernel from starting.",
    holds="A launch only writes a command into a queue.",
    fails="The launch waited for its stream.",
)
def launch_is_async(lab: LabResult) -> Finding:
    return ~launch_waits(lab)


@LAB.claim(
    "D2",
    "A launch returns only when its kernel has ended",
    Reading.ORDER,
    rule="Behind a gate, the launch returns only after the gate has given up.",
    holds="The launch waited for its stream.",
    fails="A launch only writes a command into a queue. CUDA_LAUNCH_BLOCKING=1 makes it wait.",
)
def launch_is_sync(lab: LabResult) -> Finding:
    return launch_waits(lab)


@LAB.claim(
    "B5",
    "A launch blocks once 24 or 32 are queued",
    Reading.ORDER,
    rule="Behind a gate, which may take a place itself, 23 to 32 launches return.",
    holds="This driver's queue is that short.",
    fails="The queue has another depth today. A launch still blocks when it is full.",
)
def queue_is_short(lab: LabResult) -> Finding:
    return lab.case("depth").count("queued", "launches queued").between(22.5, 32.5)


@LAB.claim(
    "D6",
    "One long kernel ends sooner than the same work in 1,000 short launches",
    Reading.TIME,
    rule="For 10 ms of work, the launches take at least 5% longer, queued and with a sync each.",
    holds="The GPU idles for microseconds between kernels, and a thousand such gaps add up.",
    fails="The gaps between kernels came to under 5% of the work.",
)
def one_kernel_is_faster(lab: LabResult) -> Finding:
    one = lab.case("split", way="queued", launches=1)["total_us"].named("one kernel")
    queued, each = (
        lab.case("split", way=way, launches=1000)["total_us"].named(f"1,000, {WAYS[way][0]}")
        for way in ("queued", "sync_each")
    )
    return queued.exceeds(one) & each.exceeds(one)


@LAB.claim(
    "D7",
    "Sixteen blocks of independent work take about as long as one",
    Reading.TIME,
    rule="The two times are within 10% of each other.",
    holds="Each block gets a multiprocessor of its own. The asker's blocks were not independent: "
    "they all wrote to the same addresses.",
    fails="This GPU could not run sixteen such blocks side by side at full speed.",
)
def blocks_run_together(lab: LabResult) -> Finding:
    many, one = (lab.case("blocks", blocks=count)["total_us"] for count in (16, 1))
    return many.named("16 blocks").about(one.named("1 block"))
