from collections.abc import Callable, Iterator
from functools import partial

from synclab.catalog import (
    MODES,
    RANGE,
    SAMPLED,
    Axis,
    Bar,
    Bars,
    Lab,
    Lines,
    Panel,
    Point,
    Series,
    Target,
    duration,
    table,
)
from synclab.results import Case, LabResult, Run, number

LAB = Lab("09_adaptive_wait", "Can a wait wake like Spin and cost like BlockingSync?")

NAMES = MODES | {"adaptive": "synclab::Waiter", "notifier": "synclab::Notifier"}
AWKWARD = {
    "rare_short": "50 µs among 10 ms",
    "cycle": "Six lengths in a cycle",
    "host_work": "Host work before the wait",
    "same_waiter": "A second thread",
    "own_waiter": "With a Waiter of its own",
}
CPU = Axis("CPU (% of a core)", log=True)
WAKE = Axis("Wake-up (µs)", log=True)


def way_of(case: Case) -> tuple[str, str]:
    """The label and the look."""
    way = case.params["way"]
    if way.startswith("poll_"):
        return f"poll {duration(way.removeprefix('poll_').removesuffix('us'))}", "polling"
    if way == "notifier":
        return NAMES[way], "callback"
    return (NAMES[way], way) if way in NAMES else (way.replace("_", " "), "adaptive")


def scatter(title: str, cases: list[Case], settings: bool = False) -> Lines:
    dots, polls = [], []
    for case in cases:
        label, look = way_of(case)
        note = label if look == "polling" else ""
        point = Point.sampled(case["cpu_pct"].value, case, "wake_us", note)
        if look == "polling":
            polls.append(point)
        elif settings or case.params["way"] in NAMES:
            dots.append(Series(label, look, [point]))
    return Lines(title, CPU, WAKE, [*dots, Series("fixed-period polling", "polling", polls)])


def kernels(lab: LabResult, length: str, kernel_us: int) -> list[Case]:
    return lab.find("waits", length=length, kernel_us=kernel_us)


@LAB.figure("Can a wait wake like Spin and cost like BlockingSync? Lower left is better", SAMPLED)
def trade(lab: LabResult) -> list[Panel]:
    return [
        scatter(f"Kernels of {duration(length)}", kernels(lab, "steady", length))
        for length in (1000, 10_000)
    ]


@LAB.figure("Does it hold at every steady length?", f"Left. {SAMPLED} Right. {RANGE}")
def steady(lab: LabResult) -> list[Panel]:
    wake, cpu = [], []
    for way in ("spin", "blocking", "poll_50us", "adaptive"):
        if cases := lab.find("waits", length="steady", way=way):
            points = [Point.sampled(float(c.params["kernel_us"]), c, "wake_us") for c in cases]
            wake.append(Series(*way_of(cases[0]), points))
            cpu.append(Series.sweep(*way_of(cases[0]), cases, "kernel_us", "cpu_pct"))
    length = Axis("Length of the kernel", log=True, kind="time")
    return [
        Lines("How late it wakes", length, WAKE, wake),
        Lines("What it costs", length, CPU, cpu),
    ]


@LAB.figure("What if the length is not steady?", SAMPLED)
def unsteady(lab: LabResult) -> list[Panel]:
    return [
        scatter("1 ms ± 5%", kernels(lab, "jitter", 1000)),
        scatter("10 ms ± 5%", kernels(lab, "jitter", 10_000)),
        scatter("0.5 to 2 ms", kernels(lab, "random", 1000)),
        scatter("5 to 20 ms", kernels(lab, "random", 10_000)),
        scatter("0.3, 1 and 3 ms in turn", kernels(lab, "pattern", 1000)),
        scatter("1 ms, then suddenly 10 ms", kernels(lab, "sudden", 1000)),
    ]


@LAB.figure("What do the thrift setting and a hint change?", SAMPLED)
def settings(lab: LabResult) -> list[Panel]:
    return [scatter("Kernels of 0.5 to 2 ms", kernels(lab, "random", 1000), settings=True)]


@LAB.figure("Does it work on a real loop of copies and kernels?")
def loop(lab: LabResult) -> list[Panel]:
    def bars(metric: str) -> list[Bar]:
        return [Bar(*way_of(case), case[metric]) for case in lab.find("loop")]

    return [
        Bars("How late it wakes", WAKE, bars("wake_us")),
        Bars("What it costs", Axis(CPU.label), bars("cpu_pct")),
    ]


@LAB.figure("Does it hold on work that is not one steady length, or has company?")
def awkward(lab: LabResult) -> list[Panel]:
    def bars(metric: str) -> list[Bar]:
        return [
            Bar(
                f"{AWKWARD[case.params['work']]}: {label.removeprefix('synclab::')}",
                look,
                case[metric],
            )
            for case in lab.find("awkward")
            for label, look in [way_of(case)]
        ]

    return [
        Bars("Launch to return, less the kernel", Axis("Mean (µs)"), bars("mean_round_trip_us")),
        Bars("What it costs", Axis(CPU.label), bars("cpu_pct")),
    ]


@LAB.figure("What if a worker shares the core? Kernels of 1 ms")
def shared(lab: LabResult) -> list[Panel]:
    def bars(metric: str) -> list[Bar]:
        return [Bar(*way_of(case), case[metric]) for case in lab.find("shared")]

    return [
        Bars("How late it wakes, at the median", WAKE, bars("wake_us")),
        Bars("What the worker keeps", Axis("% of its speed"), bars("kept_pct")),
    ]


@LAB.figure("How fast does it learn a new length?", "Medians of the repetitions, and their range.")
def jump(lab: LabResult) -> list[Panel]:
    series = []
    for case, look in zip(lab.find("jump"), ("first", "second", "third"), strict=False):
        before, after = (float(value) for value in case.params.values())
        waits = [sorted(wait) for wait in zip(*case.samples.get("wake_us", []), strict=False)]
        points = [Point(n, w[len(w) // 2], w[0], w[-1]) for n, w in enumerate(waits, 1)]
        label = f"{duration(before) if before else 'nothing'}, then {duration(after)}"
        series.append(Series(label, look, points))
    return [Lines("", Axis("Waits since the change", kind="count"), WAKE, series)]


@LAB.summary
def headline(lab: LabResult) -> str:
    rows = [
        [NAMES[way], f"{number(case['cpu_pct'].value)}%", duration(median(case))]
        for way in ("spin", "blocking", "adaptive")
        for case in [lab.case("waits", length="steady", kernel_us=1000, way=way)]
    ]
    head = ["Way", "CPU, of one core", "Wakes late by"]
    return f"A wait for kernels that all take 1 ms:\n\n{table(head, rows)}"


@LAB.summary
def real_loop(lab: LabResult) -> str:
    rows = [
        [NAMES[way], f"{number(case['cpu_pct'].value)}%", f"{number(case['step_us'].value)} µs"]
        for way in ("spin", "blocking", "adaptive")
        for case in [lab.case("loop", way=way)]
    ]
    head = ["Way", "CPU, of one core", "A step takes"]
    return f"A real loop of copies and kernels:\n\n{table(head, rows)}"


@LAB.summary
def notifier(lab: LabResult) -> str:
    case = lab.case("waits", length="steady", kernel_us=1000, way="notifier")
    marked, plain = (lab.case("mark", between=it)["gap_us"].value for it in ("mark", "nothing"))
    return (
        f"After a kernel of 1 ms, `synclab::Notifier` wakes {number(median(case))} µs late. It "
        f"uses {number(case['cpu_pct'].value)}% of a core. The stream's next kernel starts after "
        f"{number(marked)} µs with its mark between them, and after {number(plain)} µs without."
    )


@LAB.wait_costs
def costs(lab: LabResult, kernel_us: int) -> list[Case]:
    ways = ("spin", "blocking", "adaptive")
    return [lab.case("waits", length="steady", kernel_us=kernel_us, way=way) for way in ways]


LAB.headline(
    "synclab::Waiter's wake-up (µs)", "waits/length:steady/kernel_us:1000/way:adaptive", "wake_us"
)


def rivals(run: Run, length: str, kernel_us: int) -> tuple[Case, Case, Case]:
    """The library's, Spin's and BlockingSync's."""
    case = partial(run.lab(LAB.name).case, "waits", length=length, kernel_us=kernel_us)
    return case(way="adaptive"), case(way="spin"), case(way="blocking")


def median(case: Case) -> float:
    return case.quantile("wake_us", 0.5)


def steady_aims(run: Run, kernel_us: int) -> Iterator[Target]:
    ours, spin, blocking = rivals(run, "steady", kernel_us)
    target = partial(Target, f"Steady {duration(kernel_us)}")
    margin = 3 if kernel_us >= 1000 else 2
    yield target(f"median within {margin} µs of Spin's", median(ours), median(spin) + margin, "µs")
    cpu = ours["cpu_pct"].value
    if kernel_us == 100:
        yield target("CPU under 60%", cpu, 60, "%")
    if kernel_us >= 1000:
        yield target(
            "CPU within 2 points of BlockingSync's", cpu, blocking["cpu_pct"].value + 2, "%"
        )
    if kernel_us in (1000, 10_000):
        tail, kind = ours.tail("wake_us")
        if kind == "p99":
            yield target(
                "p99 under half of BlockingSync's median", tail, median(blocking) / 2, "µs"
            )


def unsteady_aims(run: Run, length: str, kernel_us: int, most_cpu: int) -> Iterator[Target]:
    ours, _, blocking = rivals(run, length, kernel_us)
    spread, part, divisor = (
        (", ±5%", "fifth", 5) if length == "jitter" else (", half to twice", "third", 3)
    )
    target = partial(Target, duration(kernel_us) + spread)
    aim = f"median under a {part} of BlockingSync's"
    yield target(aim, median(ours), median(blocking) / divisor, "µs")
    yield target(f"CPU under {most_cpu}%", ours["cpu_pct"].value, most_cpu, "%")


def jump_aims(run: Run, from_us: int, to_us: int) -> Iterator[Target]:
    ours = run.lab(LAB.name).case("jump", from_us=from_us, to_us=to_us)
    _, spin, blocking = rivals(run, "steady", to_us)
    target = partial(Target, f"From {duration(from_us)} to {duration(to_us)}")
    yield target("no wait over 2 ms late", max(ours["worst_us"].values), 2000, "µs")
    wake, cpu = ours["settled_wake_us"].value, ours["settled_cpu_pct"].value
    yield target("waits 11 to 20: the steady median", wake, median(spin) + 3, "µs")
    yield target("waits 11 to 20: the steady CPU", cpu, blocking["cpu_pct"].value + 2, "%")


def cpu_aim(name: str, ours: Case, blocking: Case) -> Target:
    limit = blocking["cpu_pct"].value + 3
    return Target(name, "CPU within 3 points of BlockingSync's", ours["cpu_pct"].value, limit, "%")


def awkward_aims(run: Run, work: str) -> Iterator[Target]:
    case = partial(run.lab(LAB.name).case, "awkward")
    ours, spin, blocking = (case(work=work, way=way) for way in ("adaptive", "spin", "blocking"))
    aim, rival, margin = "within 10 µs of Spin's", spin, 10
    if work == "rare_short":
        aim, rival, margin = "no longer than BlockingSync's", blocking, 0
    elif work == "same_waiter":
        aim, rival = "within 10 µs of that with its own Waiter", case(work="own_waiter")
    trip, limit = (it["mean_round_trip_us"].value for it in (ours, rival))
    yield Target(AWKWARD[work], f"mean round trip {aim}", trip, limit + margin, "µs")
    yield cpu_aim(AWKWARD[work], ours, blocking)


def loop_aims(run: Run) -> Iterator[Target]:
    ours, blocking = (run.lab(LAB.name).case("loop", way=way) for way in ("adaptive", "blocking"))
    yield cpu_aim("A real loop", ours, blocking)


def dispatch_aims(run: Run) -> Iterator[Target]:
    case = partial(run.lab("08_wait_for_any").case, "dispatch", jobs="uneven")
    ours, polling = case(way="adaptive"), case(way="polling")
    target = partial(Target, "Uneven jobs on four streams")
    limit_ms = 1.02 * polling["total_us"].value / 1000
    yield target("time within 2% of polling's", ours["total_us"].value / 1000, limit_ms, "ms")
    yield target("CPU under 15%", ours["cpu_pct"].value, 15, "%")


AIMS: list[Callable[[Run], Iterator[Target]]] = [
    *(partial(steady_aims, kernel_us=length) for length in (10, 100, 1000, 10_000, 100_000)),
    partial(unsteady_aims, length="jitter", kernel_us=1000, most_cpu=15),
    partial(unsteady_aims, length="jitter", kernel_us=10_000, most_cpu=8),
    partial(unsteady_aims, length="random", kernel_us=1000, most_cpu=12),
    partial(unsteady_aims, length="random", kernel_us=10_000, most_cpu=12),
    partial(jump_aims, from_us=1000, to_us=10_000),
    partial(jump_aims, from_us=10_000, to_us=1000),
    *(partial(awkward_aims, work=work) for work in AWKWARD if work != "own_waiter"),
    loop_aims,
    dispatch_aims,
]


LAB.aims += AIMS
