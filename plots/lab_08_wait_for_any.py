from dataclasses import replace

from synclab.catalog import TIMELINE, Axis, Bar, Bars, Lab, Lanes, Panel, duration, table
from synclab.results import Estimate, Finding, LabResult, Reading, cores_to_use, number

LAB = Lab(
    "08_wait_for_any", "How do you keep several streams busy, without keeping a core busy too?"
)

WAYS = {
    "round_robin": ("fixed round-robin", "spin"),
    "sync_in_turn": ("a sync on each in turn", "spin"),
    "polling": ("polling", "spin"),
    "sleepy_polling": ("polling, with 50 µs sleeps", "polling"),
    "threads": ("a thread each", "spin"),
    "threads_blocking": ("a thread each, BlockingSync", "blocking"),
    "host_functions": ("host functions", "callback"),
    "epoll": ("eventfd and epoll", "callback"),
    "adaptive": ("synclab::Waiter", "adaptive"),
}
ORDERS = {"one_stream": "one stream", "by_stream": "stream by stream", "by_stage": "stage by stage"}


def contest(lab: LabResult, jobs: str) -> list[Panel]:
    def bars(metric: str) -> list[Bar]:
        cases = lab.find("dispatch", jobs=jobs)
        return [Bar(*WAYS[case.params["way"]], case[metric]) for case in cases]

    return [
        Bars("How long it takes", Axis("Time over the ideal"), bars("over_ideal")),
        Bars("What it costs", Axis("CPU (% of a core)"), bars("cpu_pct")),
    ]


@LAB.figure("With uneven jobs, who keeps four streams busy, and at what cost?")
def uneven(lab: LabResult) -> list[Panel]:
    return contest(lab, "uneven")


@LAB.figure("With equal jobs, is there anything to gain?")
def even(lab: LabResult) -> list[Panel]:
    return contest(lab, "even")


@LAB.figure("Why does fixed round-robin lose on uneven jobs?", TIMELINE)
def timeline(lab: LabResult) -> list[Panel]:
    return [Lanes(WAYS[c.params["way"]][0].capitalize(), c.spans) for c in lab.find("timeline")]


@LAB.figure("Copy in, compute, copy out: do streams, order and pinning matter?")
def pipeline(lab: LabResult) -> list[Panel]:
    def bars(length: str) -> list[Bar]:
        return [
            Bar(f"{memory}, {ORDERS[case.params['order']]}", look, case["total_us"])
            for memory, look in (("pageable", "first"), ("pinned", "second"))
            for case in lab.find("pipeline", kernel_us=length, memory=memory)
        ]

    return [
        Bars(
            f"Kernels of {duration(length)}",
            Axis("Time for four chunks", kind="time"),
            bars(length),
        )
        for length in lab.values("pipeline", "kernel_us")
    ]


def result(lab: LabResult, way: str, metric: str = "over_ideal", jobs: str = "uneven") -> Estimate:
    return lab.case("dispatch", jobs=jobs, way=way)[metric].named(WAYS[way][0])


@LAB.summary
def dispatching(lab: LabResult) -> str:
    rows = [
        [
            WAYS[way][0],
            number(result(lab, way).value),
            f"{number(result(lab, way, 'cpu_pct').value)}%",
        ]
        for way in ("round_robin", "polling", "sleepy_polling", "host_functions", "adaptive")
        if way != "sleepy_polling" or lab.find("dispatch", way=way)  # Older runs lack it.
    ]
    head = ["Way", "Time, where 1 is the ideal", "CPU, of one core"]
    return f"Uneven jobs on four streams:\n\n{table(head, rows)}"


@LAB.claim(
    "C2",
    "With uneven jobs, refilling the first idle stream beats fixed round-robin",
    Reading.TIME,
    rule="Round-robin takes at least 5% longer than polling, on the same seeded orders.",
    holds="Round-robin deals the long jobs out by chance, and ends when its unluckiest "
    "stream does.",
    fails="Round-robin came within 5% of polling on these jobs.",
)
def refilling_wins(lab: LabResult) -> Finding:
    return result(lab, "round_robin").exceeds(result(lab, "polling"))


@LAB.claim(
    "C11",
    "With equal jobs, as the asker's may have been, refilling the first idle stream beats fixed "
    "round-robin",
    Reading.TIME,
    rule="Round-robin takes at least 5% longer than polling.",
    holds="The streams ran at different speeds although their jobs were equal.",
    fails="Equal jobs finish in turn anyway, so there is nothing to balance.",
)
def refilling_wins_on_equal_jobs(lab: LabResult) -> Finding:
    return result(lab, "round_robin", jobs="even").exceeds(result(lab, "polling", jobs="even"))


@LAB.claim(
    "C5",
    "Work in different streams can overlap",
    Reading.ORDER | Reading.TIME,
    rule="By their own clocks, two kernels in two streams are running at the same moment.",
    holds="Streams are independent queues, and the GPU had room for both kernels.",
    fails="The GPU ran the two streams one after the other.",
)
def streams_overlap(lab: LabResult) -> Finding:
    one, two = (
        lab.case("concurrent", streams=count).fact("overlapped", f"overlapped in {label}")
        for count, label in ((1, "one stream"), (2, "two streams"))
    )
    return two.ever().given(~one)


@LAB.claim(
    "C6",
    "A host thread for each stream balances the load as well as polling does",
    Reading.TIME,
    rule="On uneven jobs, the two times are within 10% of each other.",
    holds="Each thread takes the next job as soon as its own stream is idle, just as polling does.",
    fails="The threads did not keep up with polling.",
)
def threads_balance(lab: LabResult) -> Finding:
    found = result(lab, "threads").about(result(lab, "polling"))
    if not found.outcome and cores_to_use(lab) < 4:
        return replace(found, doubt="Four spinning threads need four cores, and the lab had fewer.")
    return found


@LAB.claim(
    "C7",
    "With default flags, a host thread for each stream ends the busy wait",
    Reading.CPU,
    rule="The process no longer keeps a core fully busy: it uses under 90% of one.",
    holds="The default mode gave up the cores on this device.",
    fails="Each thread spins in its own cudaStreamSynchronize. It takes BlockingSync to end that.",
)
def threads_end_the_busy_wait(lab: LabResult) -> Finding:
    return (
        result(lab, "threads", "cpu_pct")
        .below(90)
        .showing(result(lab, "threads_blocking", "cpu_pct"))
    )


@LAB.claim(
    "C8",
    "Issuing all copies and then all kernels is faster than issuing stream by stream",
    Reading.TIME,
    rule="With pinned memory and 10 ms kernels, stream by stream takes at least 5% longer. It "
    "also holds if that is clearly so with kernels of 300 µs.",
    holds="Work issued stream by stream got in its own way, as on GPUs with one hardware queue.",
    fails="It fails for pinned memory only: each stream has a hardware queue of its own, so the "
    "order of issue hardly matters. With pageable memory, a copy back blocks the thread, and "
    "issuing stage by stage can be faster.",
)
def by_stage_is_faster(lab: LabResult) -> Finding:
    def loses(order: str, length: int) -> Finding:
        slower, by_stage = (
            lab.case("pipeline", kernel_us=length, memory="pinned", order=name)["total_us"].named(
                f"{ORDERS[name]}, {duration(length)}"
            )
            for name in (order, "by_stage")
        )
        return slower.exceeds(by_stage)

    # The claim names no length, so long kernels decide it. They hide most of the copies' time,
    # though, so a clear gain with short ones counts too.
    long, short = loses("by_stream", 10_000), loses("by_stream", 300)
    found = (long | short) if short.outcome else long.showing(*short.evidence)
    return found.given(loses("one_stream", 300))


@LAB.claim(
    "C10",
    "A thread cannot sleep until the first of several streams finishes",
    Reading.CPU,
    rule="It fails if a thread wakes for the first of four streams, having used under 5% "
    "of a core.",
    holds="The thread did not sleep, or did not wake for the first stream.",
    fails="CUDA has no call for it, but a host function in each stream can signal one condition "
    "variable.",
)
def cannot_wait_for_any(lab: LabResult) -> Finding:
    case = lab.case("first")
    slept = case["thread_pct"].named("the thread's CPU").below(5)
    return ~(case.fact("woke_for_first", "it woke for the first") & slept)
