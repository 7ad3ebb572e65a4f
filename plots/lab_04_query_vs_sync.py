from synclab.catalog import (
    SAMPLED,
    Axis,
    Bar,
    Bars,
    Lab,
    Lines,
    Panel,
    Point,
    Series,
    duration,
    table,
)
from synclab.results import Case, Estimate, Finding, LabResult, Reading, number

LAB = Lab("04_query_vs_sync", "Should you synchronize, keep asking, or ask to be told?")

WAYS = {
    "stream_sync": ("stream sync", "spin"),
    "event_sync": ("event sync", "spin"),
    "device_sync": ("device sync", "spin"),
    "stream_query": ("query loop", "spin"),
    "query_yield": ("query, yield", "yield"),
    "query_work": ("query, 20 µs of work", "plain"),
    "blocking_event": ("blocking event", "blocking"),
    "condition_variable": ("condition variable", "callback"),
    "eventfd_poll": ("eventfd in poll()", "callback"),
}
CPU = Axis("CPU (% of a core)", log=True)
WAKE = Axis("Wake-up (µs)", log=True)


def way_of(case: Case) -> tuple[str, str]:
    way = case.params["way"]
    if way.startswith("sleep_"):
        return f"sleep {duration(way.removeprefix('sleep_').removesuffix('us'))}", "polling"
    return WAYS[way]


def scatter(title: str, cases: list[Case]) -> Lines:
    dots, sleeps = [], []
    for case in cases:
        label, look = way_of(case)
        if look == "polling":
            sleeps.append(Point.sampled(case["cpu_pct"].value, case, "wake_us", label))
        else:  # The waits that spin land on one spot, and share a label.
            label = {"spin": "syncs, query loop"}.get(look, label)
            dots.append(
                Series(label, look, [Point.sampled(case["cpu_pct"].value, case, "wake_us")])
            )
    return Lines(title, CPU, WAKE, [*dots, Series("query, sleep", "polling", sleeps)])


@LAB.figure("What does each way of waiting trade? Lower left is better", SAMPLED)
def trade(lab: LabResult) -> list[Panel]:
    return [
        scatter("Kernels of 1 ms", lab.find("waits", length="steady", kernel_us=1000)),
        scatter("Kernels of 0.5 to 2 ms", lab.find("waits", length="random", kernel_us=1000)),
    ]


@LAB.figure("How do they compare after a kernel of 10 ms?")
def long_wait(lab: LabResult) -> list[Panel]:
    cases = lab.find("waits", length="steady", kernel_us=10_000)
    return [
        Bars("How late it wakes", WAKE, [Bar(*way_of(case), case["wake_us"]) for case in cases]),
        Bars("What it costs", Axis(CPU.label), [Bar(*way_of(c), c["cpu_pct"]) for c in cases]),
    ]


@LAB.figure("What does one query cost?")
def query_cost(lab: LabResult) -> list[Panel]:
    bars = [
        Bar(f"cuda{c.params['of'].title()}Query, {c.params['state']}", "second", c["query_us"])
        for c in lab.find("query_cost")
    ]
    return [Bars("", Axis("µs"), bars)]


@LAB.summary
def sleeping_between_queries(lab: LabResult) -> str:
    labels = {
        "stream_sync": "`cudaStreamSynchronize`",
        "stream_query": "A query loop",
        "sleep_50us": "Queries with sleeps of 50 µs",
        "sleep_1000us": "Queries with sleeps of 1 ms",
        "blocking_event": "A blocking event",
        "eventfd_poll": "A host function and `poll()`",
    }
    rows = [
        [label, f"{number(case['cpu_pct'].value)}%", duration(case.quantile("wake_us", 0.5))]
        for way, label in labels.items()
        for case in [lab.case("waits", way=way, length="random", kernel_us=1000)]
    ]
    head = ["Way", "CPU, of one core", "Wakes late by"]
    return f"A wait for kernels of 0.5 to 2 ms:\n\n{table(head, rows)}"


def cpu(lab: LabResult, way: str, metric: str = "cpu_pct") -> Estimate:
    case = lab.case("waits", way=way, length="steady", kernel_us=10_000)
    return case[metric].named(f"{'CPU' if metric == 'cpu_pct' else 'thread'}, {way_of(case)[0]}")


@LAB.claim(
    "B8",
    "Polling an event with sleeps of 1 ms brings the load near zero",
    Reading.CPU,
    rule="The process uses under 5% of a core while it waits for 10 ms kernels.",
    holds="A wake-up and a query take microseconds. The price is waking up to 1 ms late.",
    fails="Waking up is so expensive on this machine that a thousand a second add up.",
)
def sleepy_polling_is_cheap(lab: LabResult) -> Finding:
    return cpu(lab, "sleep_1000us").below(5)


@LAB.claim(
    "C1",
    "A cudaStreamQuery loop takes a whole core",
    Reading.CPU,
    rule="The process uses over 90% of a core while it waits for 10 ms kernels.",
    holds="A query never sleeps, so the loop runs as fast as the core can.",
    fails="The loop did not get a whole core.",
)
def query_loop_is_busy(lab: LabResult) -> Finding:
    return cpu(lab, "stream_query").above(90)


@LAB.claim(
    "C3",
    "With default flags, cudaStreamSynchronize in place of the loop ends the busy wait",
    Reading.CPU,
    rule="The process no longer keeps a core fully busy: it uses under 90% of one.",
    holds="The default mode gave up the core on this device.",
    fails="The busy wait only moves into the driver. The blocking flag, to which that answer also "
    "points, is what ends it.",
)
def sync_ends_the_busy_wait(lab: LabResult) -> Finding:
    return cpu(lab, "stream_sync").below(90).showing(cpu(lab, "blocking_event"))


@LAB.claim(
    "D10",
    "A program can wait for the GPU in poll()",
    Reading.CPU,
    rule="poll() returns after each 10 ms kernel, and the thread uses under 5% of a core.",
    holds="CUDA offers no descriptor, but a host function can write to an eventfd. "
    "synclab::Notifier writes to one from a stream callback, which also runs after a fault.",
    fails="The thread did not sleep in poll().",
)
def poll_works(lab: LabResult) -> Finding:
    return cpu(lab, "eventfd_poll", "thread_pct").below(5).showing(cpu(lab, "eventfd_poll"))
